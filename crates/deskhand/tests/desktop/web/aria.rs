//! Widgets that a page builds itself, accessible names, and elements in odd places.

use serde_json::Value;

use super::{Web, in_each_browser};
use crate::harness::Run;

in_each_browser!(each_widget_takes_its_obvious_verb);

fn each_widget_takes_its_obvious_verb(browser: &'static str) {
    let web = Web::new(browser, &[]);
    web.open("/web/aria.html");
    for (command, told) in [
        (&["menu", "Paint > Teal"][..], "Teal"),
        (&["fill", "Seats", "7"], "Seats 7"),
        (&["fill", "Heat", "2"], "Heat 2"),
        (&["fill", "Month", "July"], "Month 2"),
        (&["menu", "More > Archive"], "archived"),
        (&["expand", "Row#Inbox"], "Inbox true"),
        (&["expand", "TreeItem#Docs"], "Docs true"),
        (&["select", "ComboBox#Port", "Lima"], "Lima"),
        (&["fill", "ComboBox#Port", "Lisbon"], "Lima"),
        (&["select", "ComboBox#Port", "Lisbon"], "Lisbon"),
        (&["select", "Metal", "Tin"], "Tin"),
        (&["click", "Button#Save"], "save"),
        (&["click", "Discard"], "titled"),
        (&["click", "Custom#star"], "classed"),
        (&["click", "Custom#3 of 3"], "placed"),
        (&["click", "Custom#red circle 1 of 1"], "circle"),
        (&["click", "Link#Floated"], "floated"),
        (&["click", "Link#Placed"], "positioned"),
        (&["click", "Link#Boxless"], "boxless"),
    ] {
        web.ok(command);
        assert_eq!(web.told().last().unwrap(), told, "{command:?}");
    }
    assert!(
        web.server.requests().iter().all(|request| request.path != "/sent"),
        "the tree's link was followed"
    );

    web.fails(&["select", "ComboBox#Port", "Lim", "--timeout", "2000"], "element_not_found", "no option");
    assert_eq!(web.ok(&["text", "ComboBox#Port"]).trim(), "Lisbon");
    assert!(web.ok(&["snapshot"]).contains("label=\"Discard\""));
    let faults = Run::of(&mut web.deskhand(&["a11y-check"])).exits(1).stdout;
    assert_eq!(faults.matches("has no role or name").count(), 4, "{faults}");
}

#[test]
fn widget_parts_in_chromium() {
    a_verb_reaches_the_part_that_a_widget_draws("chromium");
}

#[test]
fn widget_parts_in_firefox() {
    a_verb_reaches_the_part_that_a_widget_draws("firefox");
}

fn a_verb_reaches_the_part_that_a_widget_draws(browser: &'static str) {
    let web = Web::new(browser, &[]);
    web.open("/web/patterns.html");
    for (command, told) in [
        (&["select", "Tools", "Awl", "Vice"][..], "Awl,Vice"),
        (&["menu", "Style > Bold"], "Bold false"),
        (&["check", "TreeItem#Frame"], "frame true"),
        (&["check", "A wheel with spokes"], "wheel true"),
        (&["uncheck", "A wheel with spokes"], "wheel false"),
        (&["select", "#kind", "Food"], "Food"),
        (&["select", "#payer", "Grace"], "Grace"),
        (&["check", "#paid"], "Paid true"),
        (&["fill", "Tea", "Milk"], "Milk"),
        (&["select", "Rooms", "Hall"], "Hall"),
        (&["select", "Edit#Size", "Large"], "Large"),
        (&["fill", "Edit#Day", "2030-06-04"], "June 4, 2030"),
        (&["fill", "Gain", "37"], "Gain 37"),
    ] {
        web.ok(command);
        assert_eq!(web.told().last().unwrap(), told, "{command:?}");
    }
    web.fails(&["fill", "Edit#Day", "2030-07-01"], "not_applied", "does not offer that day");
    web.fails(&["fill", "Edit#Day", "2030-05-13", "--timeout", "3000"], "not_applied", "June 4, 2030");
    web.fails(&["fill", "Edit#Day", "soon", "--timeout", "500"], "element_disabled", "is read-only");
}

#[test]
fn reveal_waits_for_a_feed_to_load_more() {
    let page = "<!doctype html><div role=feed id=feed style='height: 200px; overflow: auto'></div><script>\
        const add = () => { feed.innerHTML += `<article style='height: 300px'>Post ${feed.children.length + 1}</article>`; feed.ariaBusy = false };\
        feed.onscroll = () => {\
          if (feed.ariaBusy === 'true' || feed.children.length === 2 || feed.scrollTop + 210 < feed.scrollHeight) return;\
          feed.ariaBusy = true; setTimeout(add, 2000) };\
        add()</script>";
    let web = Web::new("chromium", &[("/", page)]);
    web.open("/");
    web.ok(&["reveal", "Post 2"]);
    assert_eq!(web.ok(&["eval", "feed.scrollTop > 100"]).trim(), "true");
}

in_each_browser!(a_transformed_frame_is_clicked_where_it_is_drawn);

fn a_transformed_frame_is_clicked_where_it_is_drawn(browser: &'static str) {
    let styles = [
        "transform: scale(1, .5)",
        "transform: rotate(180deg)",
        "rotate: 90deg",
        "transform: rotate(15deg) scale(.8)",
        "transform: scaleX(-1)",
        "zoom: .6",
    ];
    let buttons: String = (1..=9)
        .map(|n| format!("<button onclick=\"top.tell(window.name + {n})\">Key {n}</button>"))
        .collect();
    let keys = format!(
        "<body style='margin: 0; display: grid; grid-template-columns: 1fr 1fr 1fr; height: 100vh'>{buttons}"
    );
    let frame = |(at, style)| {
        format!(
            "<iframe name={at} title=Pad{at} src=/keys style='{style}; width: 240px; margin: 50px; border: 6px solid'></iframe>"
        )
    };
    let page = format!(
        "<script src=/web/witness.js></script>{}",
        styles.iter().enumerate().map(frame).collect::<String>()
    );
    let web = Web::new(browser, &[("/", &page), ("/keys", &keys)]);
    web.open("/");
    // WebKit gives a zoomed element's place in other units than the pointer's.
    let count = styles.len() - usize::from(browser == "webkit");
    for at in 0..count {
        web.ok(&["click", &format!("#Pad{at} >> Button#Key 3")]);
    }
    assert_eq!(web.told(), ["03", "13", "23", "33", "43", "53"][..count]);
}

in_each_browser!(names_follow_the_specification);

fn names_follow_the_specification(browser: &'static str) {
    let cases = [
        (
            "<button ID aria-labelledby=a>x</button><span id=a>Shown <b hidden>not</b><b aria-hidden=true>nor</b></span>",
            "Shown",
        ),
        (
            "<button ID aria-labelledby=b>x</button><span id=b hidden>All <b hidden>of it</b></span>",
            "All of it",
        ),
        (
            "<h2 ID>One <span style='visibility: hidden'>no <b style='visibility: visible'>two</b></span></h2>",
            "One two",
        ),
        (
            "<label><input ID type=checkbox>Ring <span role=combobox aria-label=count>3</span> times</label>",
            "Ring 3 times",
        ),
        (
            "<label><input ID type=checkbox>Ring <span role=slider aria-valuenow=4 aria-valuetext=four></span> times</label>",
            "Ring four times",
        ),
        (
            "<label><input ID type=checkbox>Ring <ul role=listbox><li role=option>1<li role=option aria-selected=true>2</ul></label>",
            "Ring 2",
        ),
        ("<label>Town <input ID value=Oslo></label>", "Town"),
        ("<button ID class=alt data-what=draft>now</button>", "Save draft now"),
        ("<button ID class=silent>Star</button>", "Star"),
        // The others take no counter in alternative text.
        (
            "<p class=step></p><a ID href=# class=step>Pay</a>",
            if browser == "chromium" { "2 Pay" } else { "Pay" },
        ),
        ("<h2 ID style='text-transform: uppercase'>Call us</h2>", "CALL US"),
        ("<button ID aria-owns=c>Play </button><span id=c>all</span>", "Play all"),
        ("<fieldset ID><legend>Ship <img alt=fast></legend></fieldset>", "Ship fast"),
        ("<button ID aria-owns=d>Stop</button><p hidden><span id=d>all</span></p>", "Stop"),
        ("<address ID title=Office>Quay 4</address>", "Office"),
        ("<abbr ID title=Kilogram>kg</abbr>", "Kilogram"),
        ("<svg><circle ID r=9><title>Sun</title></circle></svg>", "Sun"),
        ("<input ID type=file title=Receipt>", "Receipt"),
        ("<label>From<input ID>on</label>", "From on"),
        ("<a ID href=#>Home <img role=none title=Logo></a>", "Home"),
        ("<nav ID>Nothing here</nav>", ""),
    ];
    let style = "<style>body { counter-reset: step } .alt::before { content: '*' / 'Save ' attr(data-what) } \
        .silent::before { content: '*' / '' } .step::before { counter-increment: step; content: '' / counter(step) }</style>";
    let body =
        cases.iter().enumerate().map(|(at, (html, _))| html.replace(" ID", &format!(" id=case{at:02}")));
    let web = Web::new(browser, &[("/", &format!("<!doctype html>{style}{}", body.collect::<String>()))]);
    web.open("/");
    let named = web.json(&[
        "sql",
        "SELECT coalesce(name, '') FROM elements WHERE automation_id LIKE 'case%' ORDER BY automation_id",
    ]);
    assert_eq!(named["rows"], Value::from_iter(cases.map(|(_, name)| [name])));
}

in_each_browser!(html_drag_and_drop_carries_its_data);

fn html_drag_and_drop_carries_its_data(browser: &'static str) {
    let page = "<script src=/web/witness.js></script>\
        <p draggable=true ondragstart=\"event.dataTransfer.setData('text/plain', 'seven')\" ondragend=\"tell('end')\">Parcel</p>\
        <h1 ondragover='event.preventDefault()' ondrop=\"tell(event.dataTransfer.getData('text/plain'))\">Van</h1>\
        <h1 ondrop=\"tell('refused')\">Wall</h1><button data-tell=clicked>After</button>";
    let web = Web::new(browser, &[("/", page)]);
    web.open("/");
    web.ok(&["drag", "Parcel", "Van"]);
    web.ok(&["drag", "Parcel", "Wall"]);
    web.ok(&["click", "After"]);
    assert_eq!(web.told(), ["seven", "end", "end", "clicked"]);
}
