import sys

import pytest

if sys.platform != "linux":
    pytest.skip("The harness limits other processes, which needs Linux.", allow_module_level=True)

from tests.faults.harness import DAMAGE, Trial

FAULTS = ("owner, twice", "owner", "reader", "text model", "chroma", "flush", *DAMAGE)
LONG = ("owner", "chroma deleted", "segment deleted")


@pytest.fixture(scope="module")
def trial(tmp_path_factory):
    trial = Trial(tmp_path_factory.mktemp("faults").resolve(), seed=1)
    yield trial
    trial.close()


@pytest.mark.parametrize(
    "fault", [pytest.param(one, marks=[pytest.mark.long] if one in LONG else []) for one in FAULTS]
)
def test_it_heals_and_answers_as_a_clean_index_would(trial, fault):
    trial.run(fault)
