use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

macro_rules! roles {
    ($($role:ident)*) => {
        /// A UI Automation control type. Every platform uses these names.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
        pub enum Role {
            $($role,)*
            #[default]
            Unknown,
        }

        impl Role {
            /// In the order of their UI Automation ids, which start at 50000. `Unknown` is last and has no id.
            pub const ALL: &[Role] = &[$(Role::$role,)* Role::Unknown];

            pub const fn name(self) -> &'static str {
                match self {
                    $(Role::$role => stringify!($role),)*
                    Role::Unknown => "Unknown",
                }
            }
        }
    };
}

roles! {
    Button Calendar CheckBox ComboBox Edit Hyperlink Image ListItem List Menu
    MenuBar MenuItem ProgressBar RadioButton ScrollBar Slider Spinner StatusBar Tab TabItem
    Text ToolBar ToolTip Tree TreeItem Custom Group Thumb DataGrid DataItem
    Document SplitButton Window Pane Header HeaderItem Table TitleBar Separator SemanticZoom
    AppBar
}

impl Role {
    /// Whether a person can click, toggle, choose or type in an element of this role.
    pub const fn is_operable(self) -> bool {
        use Role::*;
        self.is_item()
            || matches!(
                self,
                Button | CheckBox | ComboBox | Edit | Hyperlink | MenuItem | RadioButton | Slider | Spinner
            )
            || matches!(self, TabItem | SplitButton | HeaderItem)
    }

    /// A row or cell of a list, tree or grid.
    pub const fn is_item(self) -> bool {
        matches!(self, Role::ListItem | Role::TreeItem | Role::DataItem)
    }

    pub const fn holds_items(self) -> bool {
        matches!(self, Role::List | Role::Tree | Role::DataGrid | Role::Table)
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
