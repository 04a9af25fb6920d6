//! The words of `--fail-on`.

use crate::{
    cli::impact,
    model::FindingType,
    plan::{ManagerChange, MergePlan},
};

#[derive(Clone, Copy)]
pub enum PlanGate {
    Impact(impact::Gate),
    Finding(FindingType),
    Manager(ManagerChange),
}

pub fn gate(text: &str) -> Result<PlanGate, String> {
    Ok(match &*text.trim().to_lowercase() {
        "orphaned" => PlanGate::Finding(FindingType::Orphaned),
        "contested" => PlanGate::Finding(FindingType::Contested),
        "fails" => PlanGate::Manager(ManagerChange::Fails),
        "notrendered" => PlanGate::Manager(ManagerChange::NotRendered),
        _ => PlanGate::Impact(
            impact::gate(text).map_err(|words| format!("{words}; or Orphaned, Contested, Fails or NotRendered"))?,
        ),
    })
}

impl PlanGate {
    pub fn matches(self, plan: &MergePlan) -> bool {
        match self {
            Self::Impact(gate) => gate.matches(&plan.impact),
            Self::Finding(wanted) => plan.findings.iter().any(|finding| finding.kind == wanted),
            Self::Manager(wanted) => plan.managers.iter().any(|manager| manager.change == wanted),
        }
    }
}
