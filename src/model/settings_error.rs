//! Why a settings file doesn't parse. The wrong file may have been given, such as a kubeconfig, so no value is quoted.

use serde::de::DeserializeOwned;
use serde_saphyr::Error;

use super::text::printable;

/// The error names the line and the key at fault.
pub fn parse<T: DeserializeOwned>(yaml: &str) -> Result<T, String> {
    let options = serde_saphyr::options! { strict_booleans: true, with_snippet: false };
    let mut track = serde_path_to_error::Track::new();
    let parsed = serde_saphyr::with_deserializer_from_str_with_options(yaml, options, |deserializer| {
        T::deserialize(serde_path_to_error::Deserializer::new(deserializer, &mut track))
    });
    parsed.map_err(|error| {
        let line = error.location().map(|location| format!("line {}", location.line()));
        let path = track.path().to_string();
        let path = path.trim_end_matches(['.', '?']);
        let key = (!path.is_empty()).then(|| format!("key `{}`", printable(path)));
        let place: Vec<_> = line.into_iter().chain(key).collect();
        if place.is_empty() { cause(&error) } else { format!("{}: {}", place.join(", "), cause(&error)) }
    })
}

fn cause(error: &Error) -> String {
    match error {
        // These are the settings' own messages, which quote nothing.
        Error::Message { msg, .. } => msg.clone(),
        Error::AliasError { error, .. } => cause(error),
        Error::SerdeUnknownField { expected, .. } => format!("no such key; the keys are {}", expected.join(", ")),
        Error::SerdeUnknownVariant { expected, .. } => format!("it takes one of {}", expected.join(", ")),
        Error::SerdeMissingField { field, .. } => format!("the key `{field}` is missing"),
        Error::DuplicateMappingKey { key: Some(key), .. } => format!("the key `{}` is given twice", printable(key)),
        Error::InvalidBooleanStrict { .. } => "it takes true or false".into(),
        Error::NullIntoString { .. } => "it has no value".into(),
        Error::MultipleDocuments { .. } => "the file must hold one YAML document".into(),
        Error::Unexpected { expected, .. } if expected.starts_with("sequence") => "a list is expected".into(),
        Error::Unexpected { expected, .. } if expected.starts_with("mapping") => "keys with values are expected".into(),
        Error::Unexpected { .. } | Error::InvalidScalar { .. } | Error::SerdeInvalidType { .. } => {
            "its value is of the wrong type".into()
        }
        _ => "it is not valid YAML; check its indentation, quotes and brackets".into(),
    }
}
