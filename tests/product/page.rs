//! The report's page in a real browser.

use octet_tests::{
    Sandbox,
    fixture::{ClaudeLog, CodexLog, Log, minutes_from_now, sample},
    release_bin,
};
use serde_json::Value;

/// The page has no script, so this one shows it in a frame and measures it there.
const PROBE: &str = r#"<!doctype html><pre></pre><iframe src="usage-checkup.html" style="border:0;width:WIDTHpx"></iframe>
<script>
onload = () => {
  const page = frames[0].document
  const drawn = selector => [...page.querySelectorAll(selector)].filter(it => it.getBoundingClientRect().height > 0)
  document.querySelector('pre').textContent = JSON.stringify({
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    paper: frames[0].getComputedStyle(page.body).backgroundColor,
    headings: drawn('h1, h2').map(it => it.textContent),
    hits: drawn('.hit').length,
    forecasts: drawn('.forecast, .lasting, .out').length,
    columns: drawn('.columns i').length,
    loaded: frames[0].performance.getEntriesByType('resource').length,
  })
}
</script>"#;

const FLAGS: [&str; 9] = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--allow-file-access-from-files",
    "--dump-dom",
];

fn measure(sandbox: &Sandbox, width: u32, is_dark: bool) -> Value {
    sandbox.run(release_bin("usage-checkup"), ["report", "--html"]).output().success();
    let probe = sandbox.write("project/probe.html", PROBE.replace("WIDTH", &width.to_string()));
    // Chromium's own sandbox does not start as root.
    let is_root = sandbox.run("id", ["-u"]).output().stdout.trim() == "0";
    let browser = sandbox
        .run("chromium", FLAGS)
        .arg(format!("--user-data-dir={}", sandbox.temp().join("profile").display()))
        .arg(format!("--blink-settings=preferredColorScheme={}", u8::from(!is_dark)))
        .args(is_root.then_some("--no-sandbox"));
    let dom = browser.arg(probe).output().success().stdout;
    let report = dom.split_once("<pre>").unwrap().1.split_once("</pre>").unwrap().0;
    serde_json::from_str(report).unwrap()
}

#[test]
fn chromium_draws_every_part_and_nothing_sticks_out() {
    let sandbox = Sandbox::new();
    sample::week(&sandbox);
    ClaudeLog::new(&sandbox)
        .prompt(&"unbroken".repeat(30))
        .long_session()
        .hit_limit(minutes_from_now(30));
    CodexLog::new(&sandbox).week(60.0, minutes_from_now(5 * 1440)).turn(10_000);

    for (width, is_dark, paper) in
        [(360, true, "rgb(21, 24, 28)"), (1400, false, "rgb(255, 255, 255)")]
    {
        let page = measure(&sandbox, width, is_dark);
        assert!(page["overflow"] == 0 && page["loaded"] == 0 && page["paper"] == paper, "{page}");
        assert!(page["hits"].as_u64() > Some(0) && page["columns"].as_u64() > Some(13), "{page}");
        assert_eq!(page["forecasts"], 3, "{page}");
        assert_eq!(
            page["headings"].as_array().unwrap()[1..5],
            ["Limits", "Spend by day", "Causes", "Largest sessions"]
        );
    }
}

#[test]
fn chromium_shows_that_a_history_is_empty() {
    assert_eq!(measure(&Sandbox::new(), 360, false)["headings"][0], "No calls were found");
}
