from soulchain import BeliefClaim, Soul


def test_it_lists_corrects_and_withdraws(shell, tmp_path):
    laptop = shell("laptop")
