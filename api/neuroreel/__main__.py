from neuroreel.cli.commands import app

if __name__ == "__main__":
    app(prog_name="neuroreel")
