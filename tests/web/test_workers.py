import multiprocessing
from contextlib import aclosing

import anyio
import pytest

from picodex.web.errors import Refusal
from picodex.web.responses import Download, while_wanted
from picodex.web.workers import Lane
from tests.web import chores

pytestmark = pytest.mark.anyio


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
async def lane(folder):
    lane = Lane(folder, chores.process_id, 2, time_limit=60)
    yield lane
    lane.close()


async def ended(process_id):
    with anyio.fail_after(60):
        while process_id in [child.pid for child in multiprocessing.active_children()]:
            await anyio.sleep(0.01)
    return True


async def test_a_job_past_the_time_limit_is_ended_with_its_process(lane):
    first = await lane.call(chores.process_id)
    lane.time_limit = 0.2
    with pytest.raises(Refusal, match=r"limit of 0\.2 s") as refused:
        await lane.call(chores.spin)
    assert refused.value.status == 504
    assert await ended(first)


async def test_a_job_that_never_ends_stalls_no_other(lane):
    spinner = await lane.call(chores.process_id)
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(lane.call, chores.spin)
        await anyio.wait_all_tasks_blocked()
        assert await lane.call(chores.process_id) != spinner
        tasks.cancel_scope.cancel()
    assert await ended(spinner)


async def test_a_job_whose_client_has_gone_is_ended(lane):
    spinner = await lane.call(chores.process_id)

    async def receive():
        await anyio.wait_all_tasks_blocked()
        return {"type": "http.disconnect"}

    await while_wanted(receive, lane.call(chores.spin))
    assert await ended(spinner)


async def test_a_full_lane_says_so(folder):
    lane = Lane(folder, chores.process_id, 1, time_limit=60)
    async with aclosing(lane.stream(chores.endless)) as chunks:
        await anext(chunks)
        lane.time_limit = 0.05
        with pytest.raises(Refusal, match="busy"):
            await lane.call(chores.process_id)


async def test_a_fault_costs_one_request_and_a_death_one_worker(lane):
    first = await lane.call(chores.process_id)
    with pytest.raises(Refusal, match="log") as refused:
        await lane.call(chores.divide)
    assert refused.value.status == 500
    assert await lane.call(chores.process_id) == first
    with pytest.raises(Refusal, match="stopped"):
        await lane.call(chores.die)
    assert await lane.call(chores.process_id) != first


def over(http_version):
    return {"type": "http", "http_version": http_version}


@pytest.mark.parametrize(("http_version", "expected"), [("1.1", [None, True]), ("1.0", [])])
async def test_a_download_that_fails_midway_is_never_finished(lane, http_version, expected):
    sent = []

    async def send(message):
        sent.append(message)

    with pytest.raises(Exception, match="The rest is gone"):
        await Download(lane.stream(chores.cut_short), "trials", "ris")(over(http_version), anyio.sleep_forever, send)
    assert [message.get("more_body") for message in sent] == expected


async def test_a_download_that_is_abandoned_ends_its_worker(lane):
    worker, has_begun = await lane.call(chores.process_id), anyio.Event()

    async def send(_):
        has_begun.set()

    async def receive():
        await has_begun.wait()
        return {"type": "http.disconnect"}

    await Download(lane.stream(chores.endless), "trials", "ris")(over("1.1"), receive, send)
    assert await ended(worker)
