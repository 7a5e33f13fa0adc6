//! `deskhand attach`, through a client that has only Python's sqlite3 and the text files.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Child;

use deskhand_backend::Input;
use serde_json::{Value, json};

use crate::harness::{App, Desktop, PYTHON, Run, TIMEOUT, eventually, fixture_path, is_running, signal};

const DB: &str = "rest_less.db";

fn start(desktop: &Desktop, args: &[&str]) -> Child {
    Run::begin(desktop.deskhand(&["attach", "--no-frame"]).args(args))
}

fn await_active(desktop: &Desktop) {
    let active = "rest_less\nds_profiles/rest_less.a11y\nds_profiles/rest_less.snap\n";
    eventually("is_active", || (read(desktop, "is_active") == active).then_some(()));
}

fn end(attach: Child) {
    signal(attach.id(), "TERM");
    Run::finish(attach).exits(143);
}

fn read(desktop: &Desktop, name: &str) -> String {
    String::from_utf8_lossy(&fs::read(desktop.path("ds_profiles").join(name)).unwrap_or_default())
        .into_owned()
}

fn client(desktop: &Desktop, args: &[&str]) -> Run {
    Run::of(desktop.command(PYTHON).arg(fixture_path("ds_client.py")).args(args))
}

#[track_caller]
fn sql(desktop: &Desktop, statement: &str) -> Value {
    sql_in(desktop, DB, statement)
}

#[track_caller]
fn sql_in(desktop: &Desktop, database: &str, statement: &str) -> Value {
    client(desktop, &["sql", database, statement]).exits(0).json()
}

/// Inserts rows of `(action, text, target)` at once, and gives these columns of them when all have ended.
#[track_caller]
fn send(desktop: &Desktop, rows: &str, columns: &str) -> Value {
    send_to(desktop, DB, rows, columns)
}

#[track_caller]
fn send_to(desktop: &Desktop, database: &str, rows: &str, columns: &str) -> Value {
    let sql = |statement: &str| sql_in(desktop, database, statement);
    let ids = sql(&format!("INSERT INTO inject (action, text, target) VALUES {rows} RETURNING id"));
    let ended = format!("SELECT {columns} FROM inject WHERE id >= {} AND done > 0", ids[0][0]);
    let count = |rows: &Value| rows.as_array().unwrap().len();
    eventually("the rows to end", || Some(sql(&ended)).filter(|ended| count(ended) == count(&ids)))
}

#[test]
fn a_client_with_only_sqlite_and_the_files_writes_and_saves_in_mousepad() {
    let desktop = Desktop::start();
    desktop.app("mousepad", &[]);
    let attach = start(&desktop, &["--timeout", TIMEOUT]);
    client(&desktop, &["mousepad"]).ok();
    assert_eq!(fs::read_to_string(desktop.path("note.txt")).unwrap(), "Grüße\nfrom SQL\tand\n世界!");
    end(attach);
}

/// Attaches to a fixture, and gives what runs rows on it. Each must succeed.
fn queue_of<'d>(desktop: &'d Desktop, app: &App) -> (Child, impl Fn(&str) + use<'d>) {
    let attach = start(desktop, &["--pid", &app.id(), "--timeout", TIMEOUT]);
    let named = || read(desktop, "is_active").lines().next().filter(|app| *app != "none").map(str::to_owned);
    let database = eventually("is_active", named) + ".db";
    let run = move |rows: &str| {
        let ended = send_to(desktop, &database, rows, "status, error");
        assert!(ended.as_array().unwrap().iter().all(|row| row[0] == "ok"), "{rows}: {ended}");
    };
    (attach, run)
}

#[test]
fn the_other_verbs_work_controls() {
    let desktop = Desktop::start();
    let app = desktop.fixture("controls_gtk.py", &[]);
    let (attach, run) = queue_of(&desktop, &app);
    for (rows, line) in [
        ("('focus', '', 'Edit#Name'), ('type', 'Ann', '')", "name Ann"),
        ("('wait', 'nn', 'Edit#Name'), ('wait', '', 'Agree'), ('check', '', 'Agree')", "agree True"),
        ("('check', '', 'Agree'), ('uncheck', '', 'Agree')", "agree False"),
        ("('select', 'Blue', 'ComboBox#Colour')", "colour Blue"),
        ("('fill', '42', 'Slider#Volume')", "volume 42"),
        ("('expand', '', 'Fruit')", "expanded"),
        ("('collapse', '', 'Fruit')", "collapsed"),
        ("('menu', 'View > Zoom > Larger', '')", "larger"),
        ("('drag', 'Tray', 'Card')", "dropped card"),
        ("('reveal', '', 'Row 4321'), ('click', '', 'Row 4321')", "Rows Row 4321"),
    ] {
        run(rows);
        app.await_log(line, |log| log.last().is_some_and(|last| last == line));
    }
    end(attach);
}

#[test]
fn the_other_verbs_work_the_pointer_and_the_window() {
    let desktop = Desktop::start();
    let (app, other) =
        (desktop.fixture("input_log.py", &["Input"]), desktop.fixture("input_log.py", &["Other"]));
    let id = other.window.id.0.to_string();
    desktop.tool("xdotool", &["windowmove", "--sync", &id, "900", "600", "windowactivate", "--sync", &id]);
    let (attach, run) = queue_of(&desktop, &app);
    run("('activate', '', '')");
    desktop.await_focus(&app.window);
    run("('hover', '', 'Lower half')");
    let (area, pointer) =
        (desktop.window(|it| it.id == app.window.id).client, desktop.display.pointer().unwrap());
    assert!(area.contains(pointer) && pointer.y > area.center().y, "{pointer} in {area}");

    run("('double-click', '', 'Lower half'), ('right_click', '', 'Lower half'), \
         ('scroll', 'down 2', 'Lower half'), ('press', 'F6, F7', '')");
    let log = app.await_line("key F7");
    let deeds: Vec<_> = log.iter().filter_map(|line| line.split(" at ").next()).collect();
    let wanted =
        ["press 1", "press 1", "double 1", "press 3", "wheel down", "wheel down", "key F6", "key F7"];
    assert_eq!(deeds, wanted);

    run("('close', '', '')");
    eventually("the application to end", || (!is_running(app.pid)).then_some(()));
    assert!(is_running(other.pid) && other.log().is_empty());
    end(attach);
}

#[test]
fn a_looping_reader_never_sees_a_partial_state() {
    let desktop = Desktop::start();
    let app = desktop.fixture("restless.py", &["change"]);
    let attach = start(&desktop, &["--pid", &app.id()]);
    client(&desktop, &["reader"]).ok();
    end(attach);
    assert_eq!(read(&desktop, "is_active"), "none\n");
}

#[test]
fn rows_run_in_order_and_at_most_once_across_a_crash() {
    let desktop = Desktop::start();
    let app = desktop.fixture("restless.py", &[]);
    let options = ["--pid", &app.id(), "--timeout", TIMEOUT];
    let mut attach = start(&desktop, &options);
    await_active(&desktop);
    let rows = "('click', '', 'Twin'), ('CLICK', '', 'Say ''hi'' (keyboard)'), ('click', '', 'Summon'), \
                ('click', '', 'Late'), ('click', '', 'Button#Fixed 3')";
    let ended = send(&desktop, rows, "done, status, warning");
    let tie = "2 elements are named \"Twin\"; the first in reading order was taken.";
    assert_eq!((&ended[0], &ended[4]), (&json!([1, "ok", tie]), &json!([1, "ok", null])), "{ended}");

    // The application stalls in the click, so the row is still running when deskhand dies.
    sql(&desktop, "INSERT INTO inject (action, target) VALUES ('click', 'Stall'), ('click', 'Fixed 1')");
    app.await_line("clicked Stall");
    attach.kill().unwrap();
    attach.wait().unwrap();
    let last_two = "SELECT done, status FROM inject WHERE id > 5";
    assert_eq!(sql(&desktop, last_two), json!([[0, "running"], [0, null]]));
    desktop.sandbox.write("go-on", "");
    fs::remove_file(desktop.path("ds_profiles/is_active")).unwrap();
    let attach = start(&desktop, &options);
    await_active(&desktop);
    assert_eq!(sql(&desktop, last_two), json!([[2, "expired"], [2, "expired"]]));

    let reference = sql(&desktop, "SELECT ref FROM elements WHERE name = 'Fixed 2'")[0][0].take();
    send(&desktop, &format!("('click', '', '{}')", reference.as_str().unwrap()), "done");
    let clicked = ["left twin", "hi", "Summon", "Late", "Fixed 3", "Stall", "Fixed 2"];
    assert_eq!(app.await_line("clicked Fixed 2"), clicked.map(|name| format!("clicked {name}")));

    let rows = "('text', 'hunter2-one', 'Password'), ('type', 'ann' || char(9) || 'hunter2-two', 'User'), \
                ('fill', 'bob', 'User')";
    assert_eq!(send(&desktop, rows, "done, text"), json!([[1, ""], [1, ""], [1, "bob"]]));
    app.await_line("Password = hunter2-one");
    app.await_line("Password = hunter2-two");
    let rows = "('txt', 'hunter2-three', 'Password'), ('text', 'hunter2-four', 'Not yet shown')";
    assert_eq!(send(&desktop, rows, "status, text"), json!([["failed", ""], ["skipped", ""]]));
    eventually("the passwords to be in no file", || {
        let mut files = fs::read_dir(desktop.path("ds_profiles")).unwrap().flatten();
        files
            .all(|file| !read(&desktop, file.file_name().to_str().unwrap()).contains("hunter2"))
            .then_some(())
    });
    end(attach);
}

#[test]
fn bad_rows_and_a_lost_database_or_folder_do_not_stop_it() {
    let desktop = Desktop::start();
    let app = desktop.fixture("restless.py", &[]);
    let folder = desktop.path("ds_profiles");
    fs::create_dir(&folder).unwrap();
    fs::set_permissions(&folder, PermissionsExt::from_mode(0o777)).unwrap();
    fs::write(folder.join(DB), "not a database".repeat(50)).unwrap();
    let attach = start(&desktop, &["--pid", &app.id()]);
    await_active(&desktop);
    let files = || fs::read_dir(&folder).unwrap().flatten().map(|file| file.path());
    let aside =
        || files().filter(|path| path.extension().is_some_and(|end| end == "aside")).collect::<Vec<_>>();
    assert_eq!(fs::read_to_string(&aside()[0]).unwrap(), "not a database".repeat(50));
    for path in [folder.clone(), folder.join(DB), folder.join("rest_less.a11y")] {
        assert_eq!(fs::metadata(path).unwrap().permissions().mode() & 0o077, 0);
    }
    let second = desktop.fails(&["attach", "--no-frame"], "not_allowed");
    assert!(second["errorMessage"].as_str().unwrap().contains("Another `deskhand attach`"));

    for (row, reason) in [
        ("('clik', '', 'Twin')", "There is no action \"clik\". Did you mean click?"),
        ("('launch', 'xterm', '')", "There is no action \"launch\"."),
        ("('key', 'ctrl+entr', '')", "\"entr\" is not a key"),
        ("('scroll', 'sideways', '')", "\"sideways\" is no direction"),
        ("('click', NULL, NULL)", "needs a target"),
        ("('type', x'ff', '')", "text is not UTF-8"),
        ("('click', '', 'Fixed')", "Nothing matches #Fixed."),
        ("('text', 'a b', 'Button#Stall')", "is a Button, which holds no text"),
    ] {
        let ended = send(&desktop, &format!("{row}, ('click', '', 'Fixed 1')"), "done, status, error");
        assert!(ended[0][2].as_str().unwrap().contains(reason), "{ended}");
        assert_eq!(
            [&ended[0][0], &ended[0][1], &ended[1][1]],
            [&json!(2), &json!("failed"), &json!("skipped")]
        );
    }
    assert!(app.log().is_empty());
    end(attach);
    let attach = start(&desktop, &["--pid", &app.id(), "--timeout", TIMEOUT]);
    await_active(&desktop);

    let recovers = |name: &str| {
        let is_back = || {
            let run = client(
                &desktop,
                &["sql", DB, "SELECT (SELECT count(*) FROM inject), max(id) > 20 FROM elements"],
            );
            (run.stdout.trim() == "[[0, 1]]" && read(&desktop, "rest_less.snap").contains(name)).then_some(())
        };
        eventually("a new database", is_back);
        sql(&desktop, &format!("INSERT INTO inject (action, target) VALUES ('click', '{name}')"));
        app.await_line(&format!("clicked {name}"));
        eventually("its end", || {
            (sql(&desktop, "SELECT done > 0 FROM inject") == json!([[1]])).then_some(())
        });
    };
    fs::remove_file(folder.join(DB)).unwrap();
    recovers("Fixed 4");
    sql(&desktop, "PRAGMA wal_checkpoint(TRUNCATE)");
    fs::write(folder.join(DB), "written over".repeat(500)).unwrap();
    recovers("Fixed 5");
    assert_eq!(aside().len(), 2);
    fs::rename(&folder, desktop.path("moved")).unwrap();
    recovers("Fixed 6");
    await_active(&desktop);
    end(attach);
}
