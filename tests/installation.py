"""Installs markergraph as users do, and runs its demo: python tests/installation.py

Once from a wheel and once from a git URL, each in a new environment outside the checkout. Only
PyTorch, which is gigabytes, is borrowed from the environment that runs this.
"""

import os
import re
import subprocess
import sys
import sysconfig
import tempfile
import venv
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

CHECKOUT = Path(__file__).resolve().parent.parent
BORROWED = re.compile(r"torch|torchgen|functorch|torch-.*|(nvidia|triton|cuda).*")
ENVIRONMENT = {
    name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "NEO4J_"))
}


def run(*words, cwd):
    subprocess.run(words, cwd=cwd, env=ENVIRONMENT, check=True)


def wheel(folder):
    run(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", CHECKOUT, cwd=folder)
    return next(folder.glob("*.whl"))


def git_url(folder):
    """Of the files as they are now, committed or not."""
    git = ["git", f"--git-dir={folder}/repository", f"--work-tree={CHECKOUT}"]
    run("git", "init", "--quiet", "--bare", "repository", cwd=folder)
    run(*git, "add", "--all", cwd=CHECKOUT)
    author = ["-c", "user.name=markergraph", "-c", "user.email=markergraph@localhost"]
    run(*git, *author, "commit", "--quiet", "--message=Install", cwd=CHECKOUT)
    return f"git+{folder.as_uri()}/repository"


def install(requirement, folder):
    venv.create(folder / "venv", with_pip=True)
    (packages,) = folder.glob("venv/lib/*/site-packages")
    for path in Path(sysconfig.get_path("purelib")).iterdir():
        if BORROWED.fullmatch(path.name):
            (packages / path.name).symlink_to(path)
    run(
        "venv/bin/python",
        "-m",
        "pip",
        "install",
        "--quiet",
        "--no-compile",
        requirement,
        cwd=folder,
    )


def check_demo(folder):
    line = ["venv/bin/markergraph", "demo", "--port", "0", "--no-browser"]
    with subprocess.Popen(
        line, cwd=folder, env=ENVIRONMENT, stderr=subprocess.PIPE, text=True
    ) as app:
        try:
            said = ""
            while not (address := re.search(r"http://[\d.:]+", said)):
                said += (latest := app.stderr.readline())
                assert latest, said
            get = build_opener(ProxyHandler({})).open
            wanted = re.findall(r'(?:src|href)="(/[^"]+)"', get(address[0]).read().decode())
            for asset in (CHECKOUT / "dashapp/assets").iterdir():
                assert any(f"/assets/{asset.name}" in path for path in wanted), asset.name
            for path in (*wanted, "/_dash-layout"):
                assert get(address[0] + path).read(), path
        finally:
            app.terminate()
    run("venv/bin/markergraph", "report", "report.html", "-w", "markergraph-demo", cwd=folder)
    run("venv/bin/markergraph", "init", "TCGA-STAD", cwd=folder)


def check(source):
    with tempfile.TemporaryDirectory() as scratch:
        install(source(Path(scratch)), Path(scratch))
        check_demo(Path(scratch))
    return f"Installed from a {source.__name__.replace('_', ' ')}, the demo works."


if __name__ == "__main__":
    with ThreadPoolExecutor(2) as pool:
        print(*pool.map(check, (wheel, git_url)), sep="\n")
