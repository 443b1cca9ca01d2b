import os
import subprocess
import sys
from types import SimpleNamespace

import pytest
import torch
from filelock import FileLock

from scdag import InputError, Settings
from scdag.study.cache import Task
from scdag.study.estimate import seconds_for
from scdag.study.plan import Plan
from scdag.study.profiles import XLM_R_BASE, XLM_R_LARGE
from scdag.study.scheduling import Worker, in_order, in_waves, run_here, run_on_slurm
from scdag.training import Trainer


class Step(Task):
    def __init__(self, name, *needs):
        super().__init__(name, name, "tags", needs)
        self.calls = 0

    def compute(self):
        self.calls += 1
        return [self.name, *(name for task in self.needs for name in task.result())]


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SCDAG_CACHE", str(tmp_path))


def test_each_task_is_done_once_after_what_it_needs():
    first = Step("first")
    tasks = in_order([Step("alone"), Step("last", Step("middle", first), first), Step("first")])
    assert [task.name for task in tasks] == ["first", "alone", "middle", "last"]
    for _ in range(2):
        Worker()(lambda: tasks, [task.path.name for task in reversed(tasks)], 1)
    assert [task.calls for task in tasks] == [1] * 4
    assert tasks[-1].result() == ["last", "middle", "first", "first"]


def test_a_task_that_another_process_has_is_left_to_it():
    task = Step("taken")
    task.path.parent.mkdir()
    with FileLock(task.path.with_suffix(".lock")), pytest.raises(TimeoutError):
        task.ensure(wait=False)
    assert task.calls == 0


def test_a_node_that_would_compute_something_else_says_so():
    with pytest.raises(InputError, match="hardware, data or code differ"):
        Worker()(lambda: [Step("mine")], [Step("theirs").path.name], 1)


@pytest.mark.parametrize(
    ("gb", "asked", "waves"),
    [
        (8, None, [("aBcD", 1)]),
        (24, None, [("BD", 1), ("ac", 2)]),
        (32, None, [("BD", 2), ("ac", 2)]),
        (24, 3, [("aBcD", 3)]),
    ],
)
def test_no_more_runs_go_at_once_than_the_memory_holds(monkeypatch, gb, asked, waves):
    monkeypatch.setattr(os, "sysconf", {"SC_PAGE_SIZE": 2**12, "SC_PHYS_PAGES": gb * 2**18}.get)
    monkeypatch.setattr(torch, "get_num_threads", lambda: 8)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 0)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
    monkeypatch.setattr(Step, "work", lambda self: (XLM_R_LARGE if self.name.isupper() else XLM_R_BASE, 1))
    found = in_waves(map(Step, "aBcD"), asked)
    assert [("".join(task.name for task in some), workers) for some, workers in found] == waves


def test_a_failed_run_names_its_log():
    with pytest.raises(InputError, match=r"a run failed; its log is .*\.err"):
        run_here(list, [Step("unknown")], workers=1)


def test_without_slurm_there_is_a_message(monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(InputError, match="Slurm did not take the jobs"):
        run_on_slurm(list, [Step("any")], {})


def test_a_dry_run_lists_the_runs_and_trains_none(tmp_path):
    command = [sys.executable, "-m", "scdag.study", "--profile", "smoke", "--notebook", "3", "--dry-run"]
    listing = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert listing.count(" min  hi, ") == 6
    assert "Runs to train: 6 of 6" in listing
    assert not list(tmp_path.glob("runs/*.pt"))


def test_an_unknown_notebook_is_refused():
    with pytest.raises(InputError, match="unknown notebook '11'; accepted: 01, 02"):
        Plan(["hi"], ["11"], {})


def test_an_estimate_takes_a_few_steps_for_each_number_of_threads(monkeypatch, tiny):
    steps, task = [], SimpleNamespace(work=lambda: (tiny, 1000))
    monkeypatch.setattr(Trainer, "stage_two_step", lambda *_, **__: steps.append(torch.get_num_threads()))
    for threads in (2, 1, 2):
        assert seconds_for(task, Settings(epoch_size=3200), threads) > 0
    assert steps == [2] * 4 + [1] * 4
    assert torch.get_num_threads() == 1
