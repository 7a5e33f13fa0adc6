//! Writes a line in a real editor and saves it: `cargo run --example write_a_note -- note.txt`

use std::time::Duration;

use deskhand::Desktop;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let file = std::env::args().nth(1).ok_or("name a file that does not exist yet")?;
    std::fs::File::create_new(&file)?;
    let (desktop, editor) =
        if cfg!(windows) { (Desktop::current()?, "notepad") } else { (Desktop::private()?, "mousepad") };

    let editor = desktop.launch(editor, &[&file])?.with_timeout(Duration::from_secs(60));
    // An editor may reopen the user's last documents, so nothing is typed until the title shows this one.
    let name = std::path::Path::new(&file).file_stem().unwrap_or_default().to_string_lossy();
    let letters: String = name.chars().map(|c| if c.is_alphanumeric() { c } else { '.' }).collect();
    let window = format!(r"Window[name~='(^|[*\\/]){letters}(\.\w+)? - ']");
    let action = editor.locate(&format!("{window} >> Edit#*")).fill("Grüße from Rust")?;
    println!("confirmed: {}\n{}", action.confirmed, action.changes.join("\n"));
    editor.menu("File > Save")?;
    // Notepad keeps the user's own tabs in the same window.
    if cfg!(windows) { editor.press("Ctrl+W") } else { editor.close() }?;
    Ok(())
}
