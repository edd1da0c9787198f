import pytest

pytestmark = pytest.mark.slow


def test_the_accessibility_check_finds_text_that_is_too_faint_only_in_the_dark(new_phone):
    new_phone.page.get_by_label("Your words").wait_for()
    new_phone.check_accessibility()
    new_phone.page.get_by_role("heading").first.evaluate("(heading) => { heading.style.color = '#333' }")
    with pytest.raises(AssertionError, match=r"^In dark, color-contrast"):
        new_phone.check_accessibility()
