//! `impact` and the guard against what the real Flux deletes, alone and mixed with Argo CD. It needs `FLUX_DIR`.

use std::process::Output;

use serde_json::{Value, json};

use super::{
    differential::{Tally, Trial, seeds, uids_at_rest},
    estate::{Estate, Tools, World},
    form::Form,
    recordings::Recording,
    unit::Unit,
};
use crate::{
    deletions::{Answer, audit::Audit},
    support::{
        cluster::Cluster,
        guard, in_parallel,
        objects::{With, namespace, path},
        until,
        volumes::Disk,
    },
};

const DELETIONS_PER_ESTATE: usize = 4;

/// Gives the estate more units, with ways of deleting, and its first claim a volume with a real file.
fn furnish(world: &World, estate: &mut Estate) -> Option<Disk> {
    let first = estate.repository.units.first()?.clone();
    let disk = Disk::create(
        &world.cluster.api,
        &estate.origin.name,
        "files",
        estate.random.choice(["Delete", "Delete", "Retain"]).unwrap(),
    );
    estate.repository.units.truncate(1);
    estate.repository.units[0].edit("-files", json!({"spec": disk.claim["spec"]}));
    for end in ["two", "three"] {
        let form = estate.random.choice([Form::FluxFolder, Form::ReleaseValues]).unwrap();
        estate.repository.units.push(Unit::new(format!("{}-{end}", estate.origin.name), form, first.namespace.clone()));
    }
    for unit in estate.repository.units.iter_mut().filter(|unit| unit.form.is_fluxs()) {
        let of_release = [
            json!({}),
            json!({"uninstall": {"keepHistory": true}}),
            json!({"uninstall": {"deletionPropagation": "orphan"}}),
        ];
        let policies = [
            json!({}),
            json!({"prune": false}),
            json!({"deletionPolicy": "Orphan"}),
            json!({"prune": false, "deletionPolicy": "Delete"}),
        ];
        let spec = estate.random.choice(if unit.form.is_release() { &of_release[..] } else { &policies }).unwrap();
        unit.set(json!({"spec": spec}));
    }
    Some(disk)
}

/// The arguments of `impact`, and of `kubectl delete` too.
fn choose(world: &World, estate: &mut Estate) -> Option<(&'static str, Vec<String>)> {
    let api = &world.cluster.api;
    let root = estate.root();
    let mut targets: Vec<_> = estate.managers().into_iter().filter(|manager| manager.name() != root.name()).collect();
    // These two take everything along, so they mostly come late.
    if targets.len() < 2 || estate.random.u8(..4) == 0 {
        targets.extend(
            [root.clone(), namespace(&estate.repository.namespaces[0])]
                .iter()
                .filter_map(|object| api.live(object).ok()),
        );
    }
    let target = estate.random.choice(targets)?;
    let is_suspended = target.group().ends_with("fluxcd.io") && estate.random.u8(..8) == 0;
    is_suspended.then(|| api.patch(&target, json!({"spec": {"suspend": true}})));
    let sorts = ["Kustomization", "HelmRelease", "Application", "Namespace"];
    let sort = if is_suspended {
        "Suspended"
    } else if target.name() == root.name() {
        "Root"
    } else {
        sorts.into_iter().find(|sort| *sort == target.kind())?
    };
    let kind = format!("{}.{}", target.kind().to_lowercase(), target.group());
    Some((
        sort,
        vec![
            format!("{}/{}", kind.trim_end_matches('.'), target.name()),
            format!("--namespace={}", target.namespace()),
        ],
    ))
}

fn deploy<'w>(world: &'w World, seeds: &[u64]) -> Vec<(Disk, Estate<'w>)> {
    let drawn = seeds.iter().map(|&seed| Estate::draw(world, seed));
    let estates: Vec<_> = drawn.filter_map(|mut estate| Some((furnish(world, &mut estate)?, estate))).collect();
    in_parallel(&estates, |(disk, estate)| {
        estate.deploy();
        until("its volume to be bound", || world.cluster.api.live(&disk.volume).unwrap()["status"]["phase"] == "Bound");
    });
    estates
}

fn delete(cluster: &Cluster, arguments: &[String]) -> Output {
    cluster.tool("kubectl").args(["delete", "--wait=false"]).args(arguments).output().unwrap()
}

fn run_estates(tools: Tools, seeds: &[u64], tally: &mut Tally, audit: &mut Audit) {
    let world = World::start(tools);
    let cluster = &world.cluster;
    let auditor = guard::start(&world.cluster, json!({"mode": "audit"}));
    let mut estates = deploy(&world, seeds);
    let mut before = uids_at_rest(cluster);
    for round in 0..DELETIONS_PER_ESTATE {
        let earlier_refusals = guard::refusals(&auditor).len();
        let planned = in_parallel(estates, |(disk, mut estate)| {
            let (sort, arguments) = choose(&world, &mut estate)?;
            let answer = Answer::of(
                cluster.product().args(["impact", "--config"]).arg(cluster.file("versions.yaml")).args(&arguments),
            );
            let recording = (round == 0 && tools == Tools::Flux)
                .then(|| Recording::of_deletion(cluster, &estate, &arguments))
                .flatten();
            let trial = Trial { name: estate.origin.name.clone(), description: arguments.join(" "), answer };
            Some(Planned { had_its_file: disk.has_its_file(), estate, disk, sort, arguments, trial, recording })
        });
        let mut planned: Vec<_> = planned.into_iter().flatten().collect();
        in_parallel(&mut planned, |each| {
            let output = delete(cluster, &each.arguments);
            assert!(output.status.success(), "{output:?}");
            let warnings = String::from_utf8(output.stderr).unwrap();
            each.trial.description.extend(warnings.lines().filter(|line| line.contains("didn't check")));
        });
        before = tally.compare(cluster, &before, &Vec::from_iter(planned.iter().map(|each| &each.trial)));
        let refusals = guard::refusals(&auditor).split_off(earlier_refusals);
        estates = Vec::new();
        for Planned { estate, disk, had_its_file, sort, trial, recording, .. } in planned {
            let its_own: Vec<&Value> =
                refusals.iter().filter(|line| line["object"].to_string().contains(&trial.name)).collect();
            audit.note(&trial.description, &trial.answer, &its_own, had_its_file && !disk.has_its_file());
            tally.count(sort);
            if let Some(recording) = recording {
                recording.save(&format!("Delete-{sort}"), &before);
            }
            estates.extend((!trial.ends_its_estate()).then_some((disk, estate)));
        }
    }
}

struct Planned<'w> {
    estate: Estate<'w>,
    disk: Disk,
    had_its_file: bool,
    sort: &'static str,
    arguments: Vec<String>,
    trial: Trial,
    recording: Option<Recording>,
}

#[test]
#[ignore = "it needs Flux's controllers; run it with `make deletions FLUX_DIR=…`"]
fn what_is_predicted_is_what_flux_deletes() {
    for tools in Tools::asked_for().into_iter().filter(|tools| *tools != Tools::ArgoCd) {
        let mut tally = Tally::default();
        let mut audit = Audit::default();
        for seeds in seeds(0..4) {
            run_estates(tools, &seeds, &mut tally, &mut audit);
            println!("{tools:?}: {tally:?}\n{audit:?}");
        }
        tally.assert_right();
        assert_eq!(audit.mistakes, [""; 0]);
    }
}

#[test]
#[ignore = "it needs Flux's controllers; run it with `make deletions FLUX_DIR=…`"]
fn in_deny_no_file_is_lost_when_every_manager_and_namespace_is_deleted_at_once() {
    for tools in Tools::asked_for().into_iter().filter(|tools| *tools != Tools::ArgoCd) {
        for seeds in seeds(0..4) {
            let world = World::start(tools);
            let guard = guard::start(&world.cluster, json!({}));
            let estates = deploy(&world, &seeds);
            let targets = estates.iter().flat_map(|(_, estate)| {
                let namespaces = estate.repository.namespaces.iter().map(|name| namespace(name));
                estate.managers().into_iter().chain(namespaces)
            });
            let delete = |target: Value| world.cluster.api.try_call("DELETE", &path(&target), &Value::Null).is_ok();
            let passed = in_parallel(targets, delete);
            uids_at_rest(&world.cluster);
            println!("{tools:?}: {} of {} passed", passed.iter().filter(|&&is_ok| is_ok).count(), passed.len());
            assert!(estates.iter().all(|(disk, _)| disk.has_its_file()) && !guard::refusals(&guard).is_empty());
        }
    }
}
