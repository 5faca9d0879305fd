import pytest

import msense


@pytest.fixture(autouse=True)
def _every_test(no_child_is_left):
    """Each test in this folder must end its workers."""


@pytest.fixture(scope="session")
def voice_model(voice_pipeline):
    return msense.convert(voice_pipeline)
