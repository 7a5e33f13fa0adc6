//! Variables that record where a private desktop was started, so that the user's guardrails apply on it too.

use crate::Caller;

/// The prefix of the variables that hold the user's own values of `USER_FOLDERS`.
const USER_PREFIX: &str = "DESKHAND_USER_";
/// The variables that locate deskhand's config and state. A private desktop overrides them.
const USER_FOLDERS: [&str; 3] = ["HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME"];
/// The keys of the desktops that a private one lies inside, separated by spaces.
const OUTER_DESKTOPS: &str = "DESKHAND_OUTER_DESKTOPS";

impl Caller {
    /// The variables to add for a private desktop that this caller starts.
    pub fn nesting_variables(&self) -> Vec<(String, String)> {
        let folder =
            |name| (format!("{USER_PREFIX}{name}"), self.user_folder(name).unwrap_or_default().to_owned());
        let outer = (OUTER_DESKTOPS.to_owned(), self.enclosing_desktops().join(" "));
        USER_FOLDERS.into_iter().map(folder).chain([outer]).collect()
    }

    /// A variable such as `HOME`, as it is outside every private desktop.
    pub fn user_folder(&self, name: &str) -> Option<&str> {
        match self.variable(OUTER_DESKTOPS) {
            Some(_) => self.variable(&format!("{USER_PREFIX}{name}")),
            None => self.variable(name),
        }
    }

    /// The keys of the caller's desktop and of the desktops that enclose it. A stop on any of them applies to the
    /// caller.
    pub fn enclosing_desktops(&self) -> Vec<String> {
        let outer = self.variable(OUTER_DESKTOPS).unwrap_or_default().split_whitespace().map(str::to_owned);
        self.desktop_keys().into_iter().take(1).chain(outer).collect()
    }

    /// Each key by which a process may know the caller's desktop, the most exact first. A process with no display,
    /// such as a server that an MCP client has started, counts as on each desktop of its `HOME` that is not private.
    pub fn desktop_keys(&self) -> Vec<String> {
        // The user's sessions share the folder of locks, and there is no private desktop.
        if cfg!(windows) {
            return vec!["windows".to_owned()];
        }
        let x11 =
            self.variable("DISPLAY").map(x11_server).map(|(host, number)| format!("x11:{host}:{number}"));
        let runtime = self.variable("XDG_RUNTIME_DIR").unwrap_or_default();
        let wayland = self.variable("WAYLAND_DISPLAY").map(|socket| format!("wayland:{runtime}/{socket}"));
        let mut keys: Vec<_> = x11.into_iter().chain(wayland).collect();
        if keys.is_empty() || self.variable(OUTER_DESKTOPS).is_none() {
            keys.push(format!("none:{}", self.variable("HOME").unwrap_or_default()));
        }
        keys.iter().map(|key| key.replace(|c: char| !c.is_alphanumeric(), "_")).collect()
    }
}

/// The host and the number in a value of `DISPLAY`. `:0`, `:0.1` and `unix:0` are one server.
pub fn x11_server(display: &str) -> (&str, &str) {
    let (host, number) = display.rsplit_once(':').unwrap_or(("", display));
    (if host == "unix" { "" } else { host }, number.split('.').next().unwrap_or_default())
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn caller(variables: &[(&str, &str)]) -> Caller {
        let variables = variables.iter().map(|&(name, value)| (name.into(), value.into())).collect();
        Caller { variables, ..Caller::default() }
    }

    fn private(outer: &Caller, display: &str) -> Caller {
        let mut inner =
            caller(&[("DISPLAY", display), ("HOME", "/fresh"), ("XDG_STATE_HOME", "/fresh/state")]);
        inner.variables.extend(outer.nesting_variables());
        inner
    }

    fn reaches(stopper: &Caller, process: &Caller) -> bool {
        stopper.desktop_keys().iter().any(|key| process.enclosing_desktops().contains(key))
    }

    #[test]
    fn a_stop_reaches_inwards_and_neither_outwards_nor_sideways() {
        let user = caller(&[("DISPLAY", ":0"), ("WAYLAND_DISPLAY", "wayland-0"), ("HOME", "/ada")]);
        let (first, second) = (private(&user, ":1001"), private(&user, ":1002"));
        let (nested, server) = (private(&first, ":1003"), caller(&[("HOME", "/ada")]));
        let (screen, wayland) =
            (caller(&[("DISPLAY", "unix:0.1")]), caller(&[("WAYLAND_DISPLAY", "wayland-0")]));
        for process in
            [&user, &first, &second, &nested, &server, &private(&server, ":1004"), &screen, &wayland]
        {
            assert!(reaches(&user, process), "{process:?}");
        }
        assert!(reaches(&first, &nested));
        assert!([&user, &second, &server].iter().all(|process| !reaches(&first, process)));
        let mut beside = user.clone();
        beside.variables.insert("DISPLAY".into(), ":99".into());
        assert!(!reaches(&beside, &user) && !reaches(&server, &caller(&[("HOME", "/bob")])));
    }

    #[test]
    fn the_users_folders_are_known_at_any_depth() {
        let nested = private(&private(&caller(&[("HOME", "/ada")]), ":1001"), ":1002");
        assert_eq!(["HOME", "XDG_STATE_HOME"].map(|name| nested.user_folder(name)), [Some("/ada"), None]);
    }
}
