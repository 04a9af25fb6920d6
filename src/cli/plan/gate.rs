//! The words of `--fail-on`.

use super::answer::Plan;
use crate::{cli::impact, model::FindingType, plan::ManagerChange};

#[derive(Clone, Copy)]
pub enum Gate {
    Impact(impact::Gate),
    Finding(FindingType),
    Manager(ManagerChange),
}

pub fn gate(text: &str) -> Result<Gate, String> {
    Ok(match &*text.trim().to_lowercase() {
        "orphaned" => Gate::Finding(FindingType::Orphaned),
        "contested" => Gate::Finding(FindingType::Contested),
        "fails" => Gate::Manager(ManagerChange::Fails),
        "notrendered" => Gate::Manager(ManagerChange::NotRendered),
        _ => Gate::Impact(
            impact::gate(text).map_err(|words| format!("{words}; or Orphaned, Contested, Fails or NotRendered"))?,
        ),
    })
}

impl Gate {
    pub fn matches(self, plan: &Plan) -> bool {
        match self {
            Self::Impact(gate) => gate.matches(&plan.impact),
            Self::Finding(wanted) => plan.findings.iter().any(|finding| finding.kind == wanted),
            Self::Manager(wanted) => plan.managers.iter().any(|manager| manager.change == wanted),
        }
    }
}
