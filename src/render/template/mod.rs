//! Fills in a template whose every string is one: as Go's `text/template` does, or by replacing `{{tags}}`.
//!
//! A template can loop or grow without end, so this program runs it as a renderer of its own, within the same limits.

mod engine;
mod functions;

use std::{io::Read, process::Command};

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use self::functions::normalize;
use super::{
    failure::{Failure, Rendered},
    source_reader::SourceReader,
};

/// The hidden command that `serve` answers.
pub const COMMAND: &str = "fill-template";

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Language {
    Tags,
    Go { fails_on_missing_key: bool },
}

#[derive(Serialize, Deserialize)]
struct FillRequest {
    language: Language,
    template: Value,
    rows: Vec<Value>,
}

/// The template once for each row of parameters.
pub fn fill(reader: &SourceReader, language: Language, template: &Value, rows: &[Value]) -> Rendered<Vec<Value>> {
    if rows.is_empty() || !template.to_string().contains("{{") {
        return Ok(vec![template.clone(); rows.len()]);
    }
    let request = serde_json::to_vec(&FillRequest { language, template: template.clone(), rows: rows.into() });
    let mut command = Command::new(std::env::current_exe()?);
    let answer = reader.pipe(command.arg(COMMAND), request.map_err(Failure::not_rendered)?);
    let answer =
        answer.map_err(|failure| Failure::not_rendered(format!("its template is too costly: {}", failure.cause())))?;
    serde_json::from_slice(&answer).map_err(Failure::not_rendered)?
}

/// Reads a request, and gives the answer.
pub fn serve(input: impl Read) -> anyhow::Result<Vec<u8>> {
    let FillRequest { language, template, rows } = serde_json::from_reader(std::io::BufReader::new(input))?;
    let mut engine = engine::Engine::new(language);
    let answer: Rendered<Vec<_>> = rows.iter().map(|row| engine.fill(&template, row)).collect();
    Ok(serde_json::to_vec(&answer)?)
}
