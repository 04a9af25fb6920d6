//! Reads a scrape.

/// What only a leader exports.
const LEADERS: [&str; 5] = ["findings", "gaps", "omitted_reports", "report_condition", "report_info"];

/// The sum of the series of the metric `parts[0]` whose labels hold all the other parts. A metric may have no series
/// now, but one that isn't exported at all is an error, so that a misspelled name doesn't read as 0.
pub fn sum(scrape: &str, parts: &[&str]) -> Result<f64, String> {
    let name = format!("kube_ownership_{}", parts[0]);
    let series = scrape.lines().filter(|line| line.split(['{', ' ']).next() == Some(&name));
    let is_declared = scrape.contains(&format!("# TYPE {name} "));
    let is_standing_by = scrape.contains("kube_ownership_leader 0") && LEADERS.contains(&parts[0]);
    if series.clone().next().is_none() && !is_declared && !is_standing_by {
        return Err(format!("there is no metric {name}"));
    }
    let matching = series.filter(|line| parts.iter().all(|part| line.contains(part)));
    Ok(matching.fold(0.0, |sum, line| sum + line.rsplit(' ').next().unwrap().parse::<f64>().unwrap()))
}
