// A browser may keep a page as it was left, and show it again on Back without asking the server. By then its link may
// be revoked, and a figure that was zoomed no longer matches its heading. So a kept page is blank, and loads anew.
"use strict";

addEventListener("pagehide", ({ persisted }) => (document.body.hidden = persisted));
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
