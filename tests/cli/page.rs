//! The HTML report in headless Chromium, which `page_visit.js` clicks through.

use std::process::Command;

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

const MARKUP: &str = "<img/src=x/onerror=alert`1`><!--<script></script>&amp;";

/// What the visit has seen. One start of the browser is most of this test's time.
fn visit(sandbox: &Sandbox, page: &str) -> Value {
    let visit = format!("<script>{}</script><style>", include_str!("page_visit.js"));
    sandbox.write("visit.html", sandbox.text(page).replacen("<style>", &visit, 1));
    let mut chromium = Command::new("chromium");
    chromium.args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run"]);
    chromium.args(["--disable-background-networking", "--disable-component-update"]);
    chromium.args(["--disable-sync", "--window-size=1280,900", "--virtual-time-budget=5000"]);
    chromium.arg(format!("--user-data-dir={}", sandbox.path("profile").display()));
    // Chromium does not start as root with its sandbox.
    let user = Command::new("id").arg("-u").output().unwrap().stdout;
    chromium.args((user == b"0\n").then_some("--no-sandbox"));
    let output = chromium.arg("--dump-dom").arg(sandbox.path("visit.html")).output();
    let output = output.unwrap_or_else(|error| panic!("chromium: {error}. Run scripts/setup"));
    let dom = String::from_utf8_lossy(&output.stdout);
    let seen = dom.split_once(r#"id="seen">"#).and_then(|it| it.1.split_once("</script>"));
    serde_json::from_str(seen.unwrap_or_else(|| panic!("{output:?}")).0).unwrap()
}

#[test]
fn the_page_shows_the_report_and_names_stay_text() {
    let sandbox = Sandbox::new();
    let mapping = format!(
        "app.Start -> Main:\n    long <u>sum</u>(int) -> fibonacci\n\
         app.shapes.{MARKUP} -> Main$Rectangle:\napp.shapes.Round -> Main$Circle:\n",
    );
    sandbox.write("mapping.txt", mapping);
    let rule = "-keep,includecode class app.Start { <methods>; }";
    sandbox.write("<i>.pro", rule);
    sandbox.write("<s>.dex", sandbox.read("hello.dex"));
    let flags = "--keep-rules <i>.pro --mapping-in mapping.txt --report page.html";
    let report = sandbox.optimize(&format!("<s>.dex -o out {flags}"));
    let seen = visit(&sandbox, "page.html");

    assert_eq!((&seen["errors"], &seen["markup"]), (&json!([]), &json!(0)));
    assert_eq!(seen["title"], "<s>.dex · Dexhone");
    let text = seen["text"].as_str().unwrap();
    for part in [MARKUP, "app.Start.<u>sum</u>(int)", "<i>.pro:1", rule] {
        assert!(text.contains(part), "no {part} in {text}");
    }
    let size = |when: &str| report["bytes"][when]["raw"].as_i64().unwrap();
    assert_eq!([&seen["total"], &seen["sumOfRows"]], [&json!(size("after") - size("before")); 2]);

    assert!((0.99..1.01).contains(&seen["covered"].as_f64().unwrap()), "{}", seen["covered"]);
    assert_eq!(seen["zoomed"]["crumbs"], json!(["All classes", "app", "shapes"]));
    let mut tiles = seen["zoomed"]["tiles"].as_array().unwrap().clone();
    tiles.sort_by_key(Value::to_string);
    assert_eq!(tiles, [MARKUP, "Round"]);
    assert_eq!(seen["found"], json!(["Round"]));
    assert_eq!(seen["back"], json!(["All classes"]));
    assert_ne!(seen["sizes"]["Before"], seen["sizes"]["Saved"]);
}
