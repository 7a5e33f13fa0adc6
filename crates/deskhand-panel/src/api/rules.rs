//! The rules in `config.json`. The page can neither read nor change the rest of that file.

use deskhand_base::Result;
use deskhand_watch::Edit;
use serde::Deserialize;

use super::{App, Call, Reply};

#[derive(Deserialize)]
struct Change {
    /// The revision of the list that the page shows.
    revision: String,
    #[serde(flatten)]
    edit: Edit,
}

pub fn list(app: &App, _: &Call) -> Result<Reply> {
    Reply::json(&deskhand_watch::list_rules(&app.home.config_file())?)
}

pub fn check(_: &App, call: &Call) -> Result<Reply> {
    Reply::json(&deskhand_watch::check_rule(&call.arguments()?))
}

pub fn edit(app: &App, call: &Call) -> Result<Reply> {
    app.require_real_run("change the rules")?;
    let Change { revision, edit } = call.arguments()?;
    Reply::json(&deskhand_watch::edit_rules(&app.home.config_file(), &revision, &edit)?)
}

pub fn dry_run(app: &App, call: &Call) -> Result<Reply> {
    let (engine, config) = (app.engine()?, app.home.config_file());
    Reply::json(&deskhand_watch::try_rule(&engine, &app.setup.caller, &config, &call.arguments()?)?)
}
