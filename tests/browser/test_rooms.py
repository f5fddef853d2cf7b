import json
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect
from websockets.exceptions import ConnectionClosed

from tests.browser.driver import MARKUP, SERVE, Visitor, serving
from tests.browser.guests import PHONE, ROOM, Guest, ask, send, swipe


@pytest.mark.long
def test_a_room_from_the_question_to_its_deletion_with_a_killed_server_between(browser, tmp_path):
    settings = (SERVE, "--base-path", "class", "--rooms", str(tmp_path / "rooms.sqlite"))
    with serving(*settings, base="/class") as server:
        host = Visitor(browser, server.url)
        link = ask(host, MARKUP)
        phone = Visitor(browser, link, **PHONE)
        expect(phone.page.locator("h1")).to_have_text(MARKUP)
        assert phone.page.locator("#send").bounding_box()["y"] < 700
        with phone.edit():
            swipe(phone, (1, 2), (12, 25), (24, 85), (34, 140))
        send(phone, MARKUP)
        other = Guest(link)
        other.draw("curve", [[0, 150], [35, 0]])
        assert other.send("Another person") and "onerror" not in "".join(other.messages).replace(
            json.dumps(MARKUP), ""
        )
        with pytest.raises(ConnectionClosed, match="no such room"):
            Guest(link[:-1])
        phone.tool("interval")
        with phone.edit():
            swipe(phone, (20, 40), (20, 60), (20, 80))
        with phone.page.expect_download() as download:
            phone.page.get_by_text("Other ways").tap()
            phone.button("Save as a file").tap()
        saved = json.loads(download.value.path().read_text()) | {"experts": None}
        host.drawer("Your own link")
        own = host.page.locator(".st-key-host-link code").inner_text()
        assert host.errors == [] and "Traceback" not in server.log
        host.close()
        server.process.kill()

    expect(phone.page.locator("#lost")).to_be_visible()
    with serving(*settings, base="/class", port=urlsplit(link).port) as server:
        host = Visitor(browser, own, ready=f'{ROOM}[data-answers="2"]')
        page = host.page
        assert "#" not in page.url
        expect(phone.page.locator("#lost")).to_be_hidden()
        assert len(phone.claims) == 2 and "Send it again" in phone.page.locator("#lines").inner_text()
        host.drop(json.dumps(saved).encode(), "By post.json")
        expect(page.locator(".pp-guest-line")).to_contain_text([MARKUP, "Another person", "By post"])
        page.locator(".pp-guest-line", has_text="By post").get_by_role("button").click()
        page.wait_for_selector(f'{ROOM}[data-answers="2"]')
        page.get_by_text("Hide the names").click()
        expect(page.locator(".pp-guest-line")).to_contain_text(["Guest 1", "Guest 2", "removed"])
        host.button("Reveal the data").click()
        expect(page.locator(".pp-score")).to_contain_text("The best guess, by Guest 1,")
        expect(phone.page.locator("#lines")).to_contain_text("You are number 1 of 2")
        assert len(phone.claims) == 1 and b"Another person,2," in host.download("Scores")

        page.reload()
        host.button("Adopt as experts").click()
        page.wait_for_selector(".pp-pad")
        assert [each["name"] for each in host.saved_scene()["experts"]] == [MARKUP, "Another person"]
        host.go_to("Room")
        host.drawer("Delete the room")
        host.button("Delete it, with every answer").click()
        expect(phone.page.locator("#lines")).to_contain_text("no such room")
        assert host.errors == phone.errors == [] and "Traceback" not in server.log
        host.close()
        phone.close()
        server.process.kill()
