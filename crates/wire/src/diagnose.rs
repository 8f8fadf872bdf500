//! The parameters of `diagnose`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use stage_model::{Result, refuse};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Question {
    Collision,
    Visibility,
    Click,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct DiagnoseQuery {
    pub question: Option<Question>,
    pub node: Option<String>,
    /// What node should collide with
    pub other: Option<String>,
    /// Items to skip
    ///
    /// Continues a cut list
    pub offset: usize,
}

impl DiagnoseQuery {
    pub fn check(&self) -> Result<()> {
        if self.other.is_some() && self.question != Some(Question::Collision) {
            refuse!("`other` goes with question \"collision\" only.");
        }
        if self.question.is_some() && self.node.is_none() {
            refuse!("A question needs `node`. Leave both out to sweep the scene.");
        }
        Ok(())
    }
}
