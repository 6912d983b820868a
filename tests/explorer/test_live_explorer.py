"""The live explorer: its dials against the formulas, and the chapter's own cell in a real kernel."""

import asyncio
import re
from fractions import Fraction as F

import pytest

from tdcore import InputError, ResidualGradient, Stream
from verify import sb
from verify.book.execute import KERNEL_OPTIONS, NOTEBOOKS, ThisPython, read
from verify.figures.live import TYPED, Explorer


def means(html):
    return {name: float(value) for name, value in re.findall(r"[:,] ([\w *]+) <b>(.*?)</b>", html)}


class Frontend:
    """Speaks to the widgets as Jupyter's page does, by messages alone, and keeps the state that they send."""

    def __init__(self, client):
        self.client, self.widgets = client, {}

    async def run(self, code):
        await self._listen(self.client.execute(code))

    async def send(self, description, **data):
        content = {"comm_id": self._find("description", description), "data": data}
        message = self.client.session.msg("comm_msg", content)
        self.client.shell_channel.send(message)
        await self._listen(message["header"]["msg_id"])

    async def set(self, description, **state):
        await self.send(description, method="update", state=state, buffer_paths=[])

    @property
    def shown(self):
        numbers, picture = (self.widgets[self._find("_model_name", n)] for n in ("HTMLModel", "ImageModel"))
        return means(numbers["value"]), picture["value"]

    def _find(self, key, value):
        (id,) = (id for id, state in self.widgets.items() if state.get(key) == value)
        return id

    async def _listen(self, request):
        while True:
            message = await self.client.get_iopub_msg(timeout=300)
            content = message["content"]
            assert message["msg_type"] != "error", content
            if message["msg_type"] in ("comm_open", "comm_msg"):
                data, state = content["data"], self.widgets.setdefault(content["comm_id"], {})
                state |= data["state"]
                for (name,), buffer in zip(data["buffer_paths"], message["buffers"], strict=True):
                    state[name] = bytes(buffer)
            if content.get("execution_state") == "idle" and message["parent_header"].get("msg_id") == request:
                return


async def explore_in_a_kernel():
    """What the page shows at first, and after each thing that a reader does."""
    cells = read(NOTEBOOKS / "09-unstable-sequences.ipynb").cells
    (cell,) = (each.source for each in cells if "skip-execution" in each.metadata.get("tags", []))
    kernel = ThisPython()
    await kernel.start_kernel(extra_arguments=KERNEL_OPTIONS)
    client = kernel.client()
    try:
        client.start_channels()
        await client.wait_for_ready(timeout=300)
        page = Frontend(client)
        await page.run(f"from verify.explorer import predictors\nmine = predictors('1/2', [3, 1])\n{cell}")
        seen = [page.shown]
        for dial, state in [
            ("γ", {"value": "4/5"}),
            ("amplitude a", {"value": "2"}),
            ("stability", {"value": 0.25}),
            ("sequence", {"index": 5}),
        ]:
            await page.set(dial, **state)
            seen.append(page.shown)
        await page.set("budget B", value="1/10")
        await page.send("Find the worst sequence within B", method="custom", content={"event": "click"})
        return [*seen, page.shown]
    finally:
        client.stop_channels()
        await kernel.shutdown_kernel(now=True)


def test_the_figure_and_its_numbers_follow_the_dials_in_a_real_kernel():
    numbers, pictures = zip(*asyncio.run(explore_in_a_kernel()), strict=True)
    assert len(set(pictures)) == 6 and all(each.startswith(b"\x89PNG") for each in pictures)
    *dialled, found = ((each["error"], each["regret"], each["instability"]) for each in numbers)
    # For the offset these are a², (s(1 − γ)a)² and ((1 − s)(1/γ − 1)a)². The reader's own has b = 5/2.
    assert dialled == [(1, 0, 0.25), (1, 0, 0.0625), (4, 0, 0.25), (4, 0.01, 0.1406), (9, 6.25, 0)]
    # A level offset buys Bγ²/(1 − γ)² = 1.6 with this budget, and the proved ceiling is 2.
    assert 1.6 < found[0] <= 2 and found[1] == 0 and found[2] <= 0.1


def test_a_learner_runs_on_the_readers_stream_or_on_the_ring():
    stream = Stream([[1], [2]], [1, 1], F(1, 2), after=[1])
    live = Explorer(stream, rg=ResidualGradient(step=1))
    live.menu.value = "rg"
    assert live.sequence.values["f"] == [0, 0, F(3, 2)]
    live = Explorer(rg=ResidualGradient(step=0.1))
    live.dials["gamma"].value, live.menu.value = "0.3", "rg"
    assert live.sequence.values["gamma"] == F(3, 10) and len(live.sequence.values["r"]) == 40
    with pytest.raises(InputError, match="mine must be a learner"):
        Explorer(mine=[1, 2])


def test_a_typed_sequence_is_exact():
    live = Explorer()
    live.dials["f"].value, live.dials["f_next"].value, live.menu.value = "[1/3, 0]", "1/2", TYPED
    assert live.sequence.mean(sb.error) == F(1, 9) and live.sequence.mean(sb.instability) == F(1, 4)
    live.dials["f"].value = "1 2 3"
    assert "the second needs 2, and it has 1" in live.numbers.value and live.sequence is None


@pytest.mark.parametrize(
    ("dial", "text", "cause"),
    [("gamma", "1", "below 1"), ("amplitude", "<b>", "amplitude a"), ("T", "2.5", "whole number")],
)
def test_a_bad_value_is_named_and_leaves_no_stale_picture(dial, text, cause):
    live = Explorer()
    before, live.dials[dial].value = live.dials[dial].value, text
    assert cause in live.numbers.value and "<b>" not in live.numbers.value
    assert live.sequence is None and live.picture.layout.display == "none"
    live.dials[dial].value = before
    assert means(live.numbers.value)["error"] == 1 and live.picture.layout.display is None
