//! `plan` as a pull request's comment: the dangers in plain sight, and the rest folded.

use std::io::{self, Write};

use super::headline::headline;
use crate::{
    cli::{
        impact::comment::{folded, section, write_dangers, write_the_rest},
        markdown::{code, prose, sentence},
    },
    plan::{MergePlan, PlanManager},
};

pub fn write(out: &mut dyn Write, plan: &MergePlan) -> io::Result<()> {
    if plan.is_harmless() {
        return writeln!(out, "{}", prose(&headline(plan)));
    }
    writeln!(out, "## What this merge would delete\n\n{}", prose(&headline(plan)))?;
    write_dangers(out, &plan.impact)?;
    let described =
        |manager: &PlanManager| format!("{} **{}.** {}", code(&manager.id), manager.change, sentence(&manager.message));
    section(out, "Doesn't render", plan.failing().map(described).collect())?;
    let findings = plan.findings.iter().map(|finding| {
        format!("{} **{}.** {}", code(&finding.id), <&str>::from(finding.kind), prose(&finding.message))
    });
    section(out, "New problems", findings.collect())?;
    folded(out, "Managers", plan.others().map(described).collect())?;
    write_the_rest(out, &plan.impact)
}
