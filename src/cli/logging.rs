//! The log: structured for the controller, bare warnings for the other commands.

use std::sync::atomic::{AtomicBool, Ordering};

use tracing::level_filters::LevelFilter;
use tracing_subscriber::{EnvFilter, Layer, filter::filter_fn, fmt, layer::SubscriberExt, util::SubscriberInitExt};

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Format {
    Json,
    Text,
}

static HAS_WARNED: AtomicBool = AtomicBool::new(false);

/// Whether or not `RUST_LOG` let the warning be shown.
pub fn has_warned() -> bool {
    HAS_WARNED.load(Ordering::Relaxed)
}

struct NoteWarnings;

impl<S: tracing::Subscriber> Layer<S> for NoteWarnings {
    fn on_event(&self, _: &tracing::Event, _: tracing_subscriber::layer::Context<S>) {
        HAS_WARNED.store(true, Ordering::Relaxed);
    }
}

pub fn start(format: Option<Format>) {
    let level = if format.is_some() { LevelFilter::INFO } else { LevelFilter::WARN };
    let colour = anstream::AutoStream::choice(&std::io::stderr()) != anstream::ColorChoice::Never;
    let layer =
        fmt::layer().with_writer(std::io::stderr).with_target(false).with_ansi(colour).log_internal_errors(false);
    let layer = match format {
        Some(Format::Json) => layer.with_ansi(false).json().flatten_event(true).boxed(),
        Some(Format::Text) => layer.boxed(),
        None => layer.without_time().boxed(),
    };
    // Libraries log whole bodies, which can hold a Secret. No level of RUST_LOG lets them through.
    let only_ours = filter_fn(|metadata| metadata.target().starts_with(env!("CARGO_CRATE_NAME")));
    let levels = EnvFilter::builder().with_default_directive(level.into()).from_env_lossy();
    // A program that embeds `main` may have a subscriber already.
    let warnings = NoteWarnings.with_filter(LevelFilter::WARN).with_filter(only_ours.clone());
    let _ =
        tracing_subscriber::registry().with(warnings).with(layer.with_filter(levels).with_filter(only_ours)).try_init();
}
