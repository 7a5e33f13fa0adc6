//! A click reaches the element that was named.

use super::Target;

#[test]
fn a_gtk4_popover_gets_the_click_on_the_item_that_was_named() {
    let window = Target::fixture("widgets_gtk4.py");
    let steps: [(&[&str], &str); 5] = [
        (&["menu", "Ways > West"], "chosen West"),
        (&["menu", "Ways > More > Down"], "chosen Down"),
        (&["menu", "File > Keep"], "chosen Keep"),
        (&["menu", "Tools > Fold"], "clicked Fold"),
        (&["select", "ComboBox#Size", "Large"], "size Large"),
    ];
    for (done, (command, _)) in steps.iter().enumerate() {
        window.run(command);
        window.app.await_log("the choice", |log| log.len() > done);
    }
    assert_eq!(window.app.log(), steps.map(|(_, line)| line));
}
