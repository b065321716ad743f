//! The pages as a browser sees them.

use serde_json::{Value, json};

use crate::chromium::{Chromium, Visit};
use crate::sandbox::Sandbox;
use crate::{HOSTILE, hostile_scenario};

/// Every element that a page is made of.
const TAGS: &str = "html head meta link title style body nav div b a main header p h1 h2 section dl dt dd code data strong \
    span table thead tbody tr th td details summary pre figure svg rect text line polyline polygon circle";

/// Each chart shows one of its drawings, at nearly the size that its text was set for.
const CHARTS_ARE_LEGIBLE: &str = "[...document.querySelectorAll('figure')].every(figure => {
    const shown = [...figure.children].filter(svg => svg.clientHeight > 100);
    return shown.length == 1 && shown[0].clientWidth >= 0.9 * shown[0].getAttribute('width');
})";

fn strings(browser: &mut Chromium, selector: &str, of: &str) -> Vec<String> {
    let found = browser.evaluate(&format!("[...document.querySelectorAll('{selector}')].map(e => {of})"));
    serde_json::from_value(found).unwrap()
}

/// The value that a reader takes `text` for, such as `1.5 min` or `12.5%`, and how far rounding may have moved it.
fn as_read(text: &str) -> (f64, f64) {
    let (number, unit) = text.split_once([' ', '%']).unwrap_or((text, ""));
    let times = [("ns", 1e-9), ("\u{b5}s", 1e-6), ("ms", 1e-3), ("min", 60.0), ("h", 3600.0), ("d", 86_400.0)];
    let prefixes = [("k", 1e3), ("M", 1e6), ("G", 1e9), ("T", 1e12)];
    let multiple = times.iter().chain(&prefixes).find(|(name, _)| unit.starts_with(name)).map_or(1.0, |it| it.1);
    let number: f64 = number.replace(',', "").parse().unwrap_or_else(|_| panic!("{text}"));
    if text.ends_with('%') { (number / 100.0, 0.00051) } else { (number * multiple, 0.0051 * number * multiple) }
}

/// Opens a page, checks it, and gives the fields of `figures` that it shows.
fn check(browser: &mut Chromium, sandbox: &Sandbox, page: &str, figures: &Value) -> Vec<String> {
    assert_eq!(browser.open(&sandbox.path(page)), Visit::default(), "{page}");
    for tag in strings(browser, "*", "e.localName") {
        assert!(TAGS.split_whitespace().any(|known| known == tag), "{page} has <{tag}>");
    }
    let [fields, exact, shown] =
        ["e.dataset.field", "e.value", "e.innerText"].map(|of| strings(browser, "[data-field]", of));
    for ((field, exact), shown) in fields.iter().zip(exact).zip(shown) {
        let wanted = figures.pointer(&format!("/{}", field.replace('.', "/"))).and_then(Value::as_f64).unwrap();
        let (read, rounding) = as_read(&shown);
        assert!(
            exact.parse() == Ok(wanted) && (read - wanted).abs() <= rounding,
            "{field}: {shown}, {exact}, {wanted}"
        );
    }
    for width in [400, 1280] {
        browser.resize(width);
        assert_eq!(browser.evaluate(&format!("document.documentElement.scrollWidth <= {width}")), true, "{page}");
        assert_eq!(browser.evaluate(CHARTS_ARE_LEGIBLE), true, "{page} at {width} pixels");
    }
    fields
}

/// The paths of the numbers in `json`.
fn numbers(path: &str, json: &Value) -> Vec<String> {
    match json {
        Value::Object(fields) => {
            fields.iter().flat_map(|(key, json)| numbers(&format!("{path}.{key}"), json)).collect()
        }
        Value::Number(_) => vec![path.to_owned()],
        _ => Vec::new(),
    }
}

#[test]
#[ignore = "needs chromium"]
fn pages_load_nothing_show_the_summarys_numbers_and_keep_names_as_text() {
    let (sandbox, mut browser) = (Sandbox::new(), Chromium::start());
    sandbox.write("control.html", "<img src=absent.png><script>console.error('wrong')</script>");
    let Visit { requests, console } = browser.open(&sandbox.path("control.html"));
    assert!(requests.len() == 1 && console.iter().any(|line| line.contains("wrong")), "the checks can fail");

    sandbox.write("hostile.toml", hostile_scenario());
    let folder = "<i>=$(b)'\"";
    let a = sandbox.summary("hostile.toml --threads 2 --out a");
    let b = sandbox.summary(&format!("hostile.toml --set cluster.resources=containers --out {folder}"));
    let shown = check(&mut browser, &sandbox, "a/report.html", &a);
    let all = [numbers("results", &a["results"]), numbers("engine", &a["engine"])].concat();
    let missing =
        all.iter().filter(|field| !shown.contains(field) && !field.contains("scheduling") && !field.contains("fewer"));
    assert_eq!(missing.collect::<Vec<_>>(), [""; 0]);
    for (selector, of) in [
        ("#queues td", "e.innerText"),
        ("#who-waits td", "e.innerText"),
        ("#who-uses-it td", "e.innerText"),
        ("#timeline text", "e.textContent.trim()"),
    ] {
        let texts = strings(&mut browser, selector, of);
        assert!(HOSTILE.iter().all(|name| texts.iter().any(|text| text == name)), "{texts:?}");
    }
    let scratch = format!("{}/", sandbox.path("").canonicalize().unwrap().display());
    assert_eq!(strings(&mut browser, "pre", "e.textContent"), [sandbox.read("a/scenario.toml").replace(&scratch, "")]);

    sandbox.succeeds(&format!("report {folder} --out b.html"));
    check(&mut browser, &sandbox, "b.html", &b);
    sandbox.succeeds(&format!("compare a {folder} --out both.html"));
    assert!(check(&mut browser, &sandbox, "both.html", &json!({"a": a, "b": b})).len() > 40);
    assert_eq!(browser.evaluate("document.title"), format!("{folder} against a"));
    let texts = strings(&mut browser, "#who-gains td", "e.innerText");
    assert!(HOSTILE.iter().all(|name| texts.iter().any(|text| text == name)), "{texts:?}");
}
