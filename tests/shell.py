import json

from click.testing import CliRunner

from soulchain.frontends.cli import main


class Shell:
    """Runs commands in this process, which is quicker where no node is needed."""

    def __init__(self, home):
        self.home = home

    def attempt(self, *arguments, stdin=""):
        environment = {"SOULCHAIN_HOME": str(self.home)}
        return CliRunner().invoke(main, list(map(str, arguments)), stdin, environment, catch_exceptions=False)

    def run(self, *arguments, stdin=""):
        result = self.attempt(*arguments, stdin=stdin)
        assert result.exit_code == 0, result.output
        return result.stdout

    def ask(self, *arguments, stdin=""):
        return json.loads(self.run(*arguments, "--json", stdin=stdin))

    def refusal(self, *arguments, stdin=""):
        """The one line of a command that fails."""
        result = self.attempt(*arguments, stdin=stdin)
        assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (1, "", 1), result.output
        return result.stderr
