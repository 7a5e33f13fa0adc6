//! What must hold on a private desktop of each compositor.

use deskhand_backend::Compositor;

use super::Wayland;

fn works(wayland: &Wayland) {
    // A paste borrows the clipboard, which must come back whole.
    wayland.run(0, &["clipboard", "--set", "<b>kept</b>", "--html"]);
    wayland.types_chooses_and_aims("300,200", 1);
    assert_eq!(wayland.run(0, &["clipboard", "--html"])["text"], "<b>kept</b>");

    let old = wayland.launch("GDK_BACKEND=x11", "input_log.py", &["Old"]);
    let new = wayland.launch("GDK_BACKEND=wayland", "typing_pad.py", &["New", "0"]);
    let on = |pid: &str, args: &[&str]| wayland.run(0, &[args, &["--pid", pid]].concat());
    // The window of Xwayland is behind the other, and gets its keys and its click all the same.
    on(&old, &["type", "Жa 世界!\n"]);
    wayland.await_line("text Жa 世界!");
    on(&new, &["fill", "Edit#Name", "Copied"]);
    on(&new, &["menu", "Select All", "--on", "Edit#Name"]);
    on(&new, &["press", "Ctrl+C"]);
    assert_eq!(wayland.run(0, &["clipboard"])["text"], "Copied");
    let point = on(&old, &["click", "Lower half"])["clickPoint"].clone();
    wayland.await_line(&format!("press 1 at {},{}", point["x"], point["y"]));

    for (change, state) in [("--maximize", "maximized"), ("--minimize", "minimized")] {
        assert_eq!(on(&new, &["arrange", change])["window"][state], true);
        assert_eq!(on(&new, &["arrange", "--restore"])["window"][state], false);
    }
    on(&new, &["click", "Save"]);
    wayland.await_line("saved Copied|||False");
}

#[test]
fn on_sway() {
    works(&Wayland::start(Compositor::Sway));
}

#[test]
fn on_kwin() {
    works(&Wayland::start(Compositor::KWin).stripped());
}

#[test]
fn on_gnome() {
    works(&Wayland::start(Compositor::Gnome));
}
