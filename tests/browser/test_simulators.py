import json

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.browser.driver import SERVE, serving
from tests.scenes import line, simulator


@pytest.fixture
def visitor(visit, server):
    visitor = visit(f"{server.url}/simulators")
    visitor.wait_until_settled()
    return visitor


def posterior(visitor):
    """The first marginal's bins, as their middles and masses."""
    visitor.wait_until_idle()
    visitor.wait_until_settled()
    edges = visitor.trace("posterior", "x")[::2]
    heights = visitor.trace("posterior", "y")[1:-1:2]
    return (edges[1:] + edges[:-1]) / 2, heights * np.diff(edges)


@pytest.mark.long
def test_the_regions_and_the_posterior_follow_epsilon_the_observation_and_the_prior(visitor):
    def typical_interval():
        return np.nanmedian(np.diff(visitor.trace("boxes", "x")))

    narrow = typical_interval()
    with visitor.edit():
        visitor.turn("epsilon", 0.62)
    epsilon = visitor.saved_scene()["inference"]["epsilon"]
    assert typical_interval() == pytest.approx(2 * epsilon, rel=0.1) and epsilon > narrow
    visitor.turn("observation", 0.65, 0.8)
    (observed,) = visitor.saved_scene()["observed"]
    visitor.tool("span")
    with visitor.edit():
        visitor.drag((0.5, 0.5), (2.5, 0.5))
    theta, mass = posterior(visitor)
    assert observed > 2 and mass[theta < 0.4].sum() == 0 and theta @ mass > 1.7
    for _ in range(2):
        with visitor.edit():
            visitor.page.keyboard.press("Control+z")
    assert visitor.saved_scene()["observed"] == [0]


@pytest.mark.long
def test_a_caution_takes_the_tick_away(visitor):
    with visitor.edit():
        visitor.page.get_by_text("one box a seed", exact=True).click()
    expect(visitor.page.locator(".pp-status.pp-doubt")).to_contain_text("settled, but")
    expect(visitor.page.locator(".pp-warning")).to_contain_text("misses mass")


@pytest.mark.long
def test_a_click_shows_a_seed_and_the_steps_have_their_sentences(visitor):
    visitor.example("Ring")
    visitor.wait_until_settled()
    visitor.drag((0.7, 0.7))
    expect(visitor.page.locator(".pp-pad .infolayer")).to_contain_text("its true region")
    x = visitor.trace("paths", "x")
    y = visitor.trace("paths", "y")
    assert np.hypot(x, y)[np.flatnonzero(np.isnan(x)) - 1] == pytest.approx(1, abs=0.05)
    visitor.page.keyboard.press("Escape")
    expect(visitor.page.locator(".pp-pad .infolayer")).not_to_contain_text("its true region")
    for number, step in enumerate(["noise", "optimise", "filter", "bound", "sample", "weight"], start=1):
        visitor.switch(step)
        expect(visitor.page.locator(".pp-sentence")).to_contain_text(f"{number}. ")
    visitor.tool("lasso")
    with visitor.edit():
        visitor.drag((0.2, -1.8), (1.8, -1.8), (1.8, 1.8), (0.2, 1.8))
    a, mass = posterior(visitor)
    assert mass[a < 0.1].sum() == 0 and mass.sum() == pytest.approx(1, abs=0.01)


@pytest.mark.long
def test_a_typed_simulator_runs_and_answers_and_a_bad_one_keeps_its_text(visitor):
    visitor.drawer("Simulator, prior and observation")
    outputs = visitor.page.get_by_role("textbox", name="Outputs")
    outputs.fill("y = thta + 0.1u - 1")
    for _ in range(2):  # folding it away loses nothing
        visitor.drawer("Simulator, prior and observation")
        visitor.wait_until_idle()
    visitor.turn("observation", 0.6)
    visitor.wait_until_idle()
    expect(outputs).to_have_value("y = thta + 0.1u - 1")
    visitor.button("Apply").click()
    expect(visitor.page.locator(".pp-refusal")).to_contain_text("Did you mean 'theta'")
    expect(outputs).to_have_value("y = thta + 0.1u - 1")
    outputs.fill("y = theta + 0.1u - 1")
    visitor.page.get_by_role("textbox", name="Observed").fill("0")
    with visitor.edit():
        visitor.button("Apply").click()
    visitor.drawer("Expectations and predictions")
    visitor.page.get_by_role("textbox", name="Posterior mean of").fill("theta > 0.5")
    with visitor.edit():
        visitor.button("Ask").click()
    theta, mass = posterior(visitor)
    assert theta @ mass == pytest.approx(1, abs=0.03)
    expect(visitor.page.locator('[data-slot="answers"]')).to_have_text("Mean of theta > 0.5: 1")


@pytest.mark.long
def test_each_kind_of_scene_opens_on_its_own_page_and_both_are_kept(visit):
    with serving(SERVE, "gaussian-2d") as server:
        visitor = visit(server.url)
        with visitor.edit():
            visitor.page.get_by_text("plain OMC", exact=True).click()
        expect(visitor.page.locator(".pp-warning")).to_contain_text("Plain OMC")
        visitor.button("Open").click()
        visitor.upload("A saved scene", "a.json", json.dumps(line(title="Mine")))
        expect(visitor.page.locator(".pp-subtitle")).to_have_text("Mine")
        visitor.page.wait_for_selector('[data-surface="pad"][data-revision]')
        with visitor.edit():
            visitor.drag((2, 5), (6, 5))
        visitor.page.get_by_role("link", name="Simulators").click()
        expect(visitor.page.locator(".pp-subtitle")).to_contain_text("Gaussian")
        assert visitor.saved_scene()["inference"]["method"] == "omc"
        assert "Traceback" not in server.log


@pytest.mark.long
def test_a_served_function_is_explored_and_survives_a_reload(visit, tmp_path):
    (tmp_path / "mine.py").write_text("def run(theta, rng):\n    return theta + rng.normal(0, 0.3, 2)\n")
    scene = simulator(parameters="ab", observed=[1, 0]) | {"simulator": {"function": "mine:run"}}
    (tmp_path / "scene.json").write_text(json.dumps(scene))
    with serving(SERVE, tmp_path / "scene.json") as own:
        visitor = visit(own.url)
        visitor.wait_until_settled()
        visitor.tool("box")
        with visitor.edit():
            visitor.drag((0.5, -1), (2, 1))
        visitor.wait_until_kept()
        visitor.page.reload()
        visitor.wait_until_settled()
        saved = visitor.saved_scene()
        assert saved["simulator"]["function"] == "mine:run" and "box" in str(saved["prior_region"])
        visitor.drop(json.dumps(saved | {"simulator": {"function": "os:abort"}}).encode())
        expect(visitor.page.get_by_text("cannot name Python code")).to_be_visible()
        assert "Traceback" not in own.log


@pytest.mark.long
def test_an_epidemic_goes_on_without_slopes_and_a_fit_can_be_checked(visitor):
    page = visitor.page
    visitor.drawer("Can I trust it?")
    expect(page.locator('[data-slot="check"]')).to_contain_text("%")
    visitor.button("Calibrate").click()
    expect(page.locator('[data-slot="calibration"]')).to_contain_text("Calibration passed")
    expect(page.locator(".js-plotly-plot", has_text="rank of the true value")).to_be_visible()
    visitor.button("rejection ABC").click()
    expect(page.locator('[data-slot="estimates"]')).to_contain_text("by rejection ABC: ")
    expect(visitor.button("Calibrate")).to_be_visible()
    visitor.example("An epidemic")
    expect(page.locator('[data-slot="findings"]')).to_contain_text("nothing to optimise")
    visitor.wait_until_settled()
    expect(page.locator('[data-slot="epsilon"]')).to_contain_text("in units of")
