//! A HelmRelease's values.

use serde_json::{Value, json};

use crate::{
    model::kinds,
    render::{
        Failure, Rendered, Workshop,
        chart::Templating,
        manifests::{self, overlay, string},
    },
    tools::{json::items, traits::RenderJob},
};

/// `valuesFrom` in order, then `values`, and mostly over both each entry that has a `targetPath`.
pub fn add(workshop: &Workshop, job: &RenderJob, templating: &mut Templating) -> Rendered<()> {
    let (spec, mut values) = (&job.document["spec"], json!({}));
    let inline = if spec["values"].is_object() { spec["values"].clone() } else { json!({}) };
    for reference in items(&spec["valuesFrom"]) {
        let kind = if reference["kind"] == "Secret" { &kinds::SECRET } else { &kinds::CONFIG_MAP };
        let (id, key) =
            (job.id.beside(kind, string(&reference["name"])), reference["valuesKey"].as_str().unwrap_or("values.yaml"));
        match (workshop.data(&id)?.and_then(|mut data| data.remove(key)), string(&reference["targetPath"])) {
            (Some(text), "") => overlay(&mut values, &manifests::mapping(text.as_bytes())?),
            (Some(text), path) => {
                if !is_overridden(&values, &inline, path) {
                    set(templating, path, text);
                }
                overlay(&mut values, &inline);
            }
            (None, _) if reference["optional"] == true || workshop.is_probe() => {}
            (None, _) => return Err(Failure::fails(format!("it takes values from {id}, which lacks them"))),
        }
    }
    overlay(&mut values, &inline);
    templating.values.push(values.to_string().into());
    Ok(())
}

/// Whatever its manual says, helm-controller merges the inline values in once more at the end. A `targetPath` survives
/// that only by having been written into one of their own maps, which happens where nothing earlier made that map.
fn is_overridden(so_far: &Value, inline: &Value, path: &str) -> bool {
    let pointer = format!("/{}", path.replace('.', "/"));
    let parent = pointer.rsplit_once('/').map_or("", |(parent, _)| parent);
    inline.pointer(&pointer).is_some() && so_far.pointer(parent).is_some_and(Value::is_object)
}

/// What Helm would take for a string goes through a file, which keeps a password off the command line.
fn set(templating: &mut Templating, path: &str, text: String) {
    let is_typed = text.parse::<i64>().is_ok()
        || ["true", "false", "null"].contains(&&*text.to_lowercase())
        || text.starts_with('{');
    if is_typed {
        return templating.flags.push(format!("--set={path}={text}"));
    }
    let unquoted = ['"', '\''].into_iter().find_map(|quote| text.strip_prefix(quote)?.strip_suffix(quote));
    templating.file_parameters.push((path.into(), unquoted.unwrap_or(&text).into()));
}
