// Clicks on Streamlit's buttons, made safe on a slow line.

// Pressing these again and again is meant.
const REPEATABLE = ".st-key-undo, .st-key-redo";
const DOWNLOAD = "[data-testid=stDownloadButton] button";

// `caughtUp` resolves once the server has dealt with all that was sent before. `busy` says if it has not.
export function guardClicks({ caughtUp, busy }) {
  let changed = false;
  let replaying = false;
  const noteChange = (event) => {
    changed ||= !event.target.closest?.(DOWNLOAD);
  };
  for (const kind of ["input", "pointerdown", "keydown"]) document.addEventListener(kind, noteChange, true);

  document.addEventListener("click", async (event) => {
    const button = event.target.closest?.(`${DOWNLOAD}, :is(.stButton, .stFormSubmitButton) button`);
    if (!button || replaying) return;
    const doubled = event.detail > 1 && !button.closest(REPEATABLE);
    // A download is made beside the page's own runs, and would overtake an edit that is on its way.
    // The page also runs unasked, as when it restores its work, and that voids the download's address.
    const early = (changed || busy()) && button.matches(DOWNLOAD);
    if (!doubled && !early) return;
    event.preventDefault();
    event.stopImmediatePropagation();
    if (doubled) return;
    changed = false;
    const label = button.textContent;
    await caughtUp();
    const again = [button, ...document.querySelectorAll(DOWNLOAD)].find((each) => each.isConnected && each.textContent === label);
    replaying = true;
    again?.click();
    replaying = false;
  }, true);
}
