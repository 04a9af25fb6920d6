//! The log: structured for the controller, bare warnings for the other commands.

use tracing::level_filters::LevelFilter;
use tracing_subscriber::{EnvFilter, Layer, filter::filter_fn, fmt, layer::SubscriberExt, util::SubscriberInitExt};

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Format {
    Json,
    Text,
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
    let _ = tracing_subscriber::registry().with(layer.with_filter(levels).with_filter(only_ours)).try_init();
}
