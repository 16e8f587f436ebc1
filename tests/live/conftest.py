import importlib.util
import os
import shutil

import pytest

from tests.live.session import RError, Session


@pytest.fixture(scope="session")
def r_process():
    """The one embedded R. Without it the live tests are skipped, or fail if REQUIRE_R is set."""
    give_up = pytest.fail if os.environ.get("REQUIRE_R") else pytest.skip
    if not importlib.util.find_spec("rpy2") or not shutil.which("R"):
        give_up("live tests need rpy2 (the extra test-r) and R on PATH; see reference_outputs/README.md")
    try:
        return Session()
    except RError as error:
        give_up(f"this R is not the reference R of reference_outputs/README.md: {error}")


@pytest.fixture
def r(r_process):
    """R with an empty workspace, default options and the reference packages attached."""
    r_process.reset()
    return r_process
