//! Writes a suite for each `asv.conf.json`, which builds the project as asv would.

mod commands;
mod conf;
mod environment;
mod matrix;

use anyhow::{Context, bail};
use conf::{Commands, Conf};
use environment::Installer;
use matrix::{Environment, Section};

use super::machine::is_older;
use super::project::{Project, directory, join, quote, quote_text, resolve};
use super::python::MANIFESTS;
use super::python::dependencies::Declared;
use super::python::manifest::Manifest;
use super::python::setups::{is_package, setups};
use super::suite::{Setup, Suite};

/// What the worker imports. It uses asv_runner's private interface, so that version is fixed.
const FOR_WORKER: &str = "asv-runner==0.3.2 json5 pympler";
const ELSEWHERE: &str = "the guide \"Moving from asv\" has a recipe for a suite in another repository";

pub fn suites(project: &Project) -> Vec<anyhow::Result<Suite>> {
    let usual: Vec<&str> = project.named(|name| name == "asv.conf.json" || name == "asv.conf.jsonc").collect();
    // Some projects have only a variant, such as `asv.ci.conf.json`.
    let variant = project.named(|name| name.starts_with("asv.") && name.contains(".conf.") && name.ends_with(".json"));
    let paths = if usual.is_empty() { variant.take(1).collect() } else { usual };
    paths.into_iter().map(|path| suite(project, path).context(path.to_owned())).collect()
}

fn suite(project: &Project, path: &str) -> anyhow::Result<Suite> {
    let (conf, here) = (Conf::parse(&project.text(path)?)?, directory(path));
    let benchmark_dir = conf.benchmark_dir.as_deref().unwrap_or("benchmarks");
    if !resolve(here, benchmark_dir).is_some_and(|found| project.has_directory(&found)) {
        bail!("its benchmark_dir, {benchmark_dir}, is not in this repository; {ELSEWHERE}");
    }
    let package = package(project, path, &conf)?;
    let manifest = Manifest(project.read_toml(&join(&package, "pyproject.toml")));
    let is_supported = |python: &&String| !manifest.least_python().is_some_and(|least| is_older(python, least));
    let environment =
        Environment::first(&conf, &conf.pythons.iter().flatten().filter(is_supported).collect::<Vec<_>>())?;
    let environment_file = resolve(here, conf.conda_environment_file.as_deref().unwrap_or("environment.yml"));

    let of_build = environment::variables(&environment, &[Section::Variable])?;
    let environment_file = environment_file.filter(|file| project.has(file));
    let mut run = environment::variables(&environment, &[Section::Variable, Section::RunVariable])?;
    let place = |directory: &str| {
        if directory.is_empty() { "\"$PWD\"".to_owned() } else { format!("\"$PWD\"/{}", quote(directory)) }
    };
    let [build, install] = [&conf.build_command, &conf.install_command].map(|own| own.as_ref().map(Commands::lines));
    let has_own_commands = [build, install].iter().flatten().any(|lines| !lines.is_empty());
    let is_built = is_package(project, &package);
    let declared = Declared::of(project, &package, &manifest);
    let setup_with = |installer: Installer| -> anyhow::Result<Setup> {
        let mut lines: Vec<String> = of_build.iter().map(|variable| format!("export {variable}")).collect();
        lines.extend(environment::commands(&conf, &environment, &manifest, environment_file.as_deref(), installer));
        let add = installer.command();
        if has_own_commands {
            let name = quote_text(conf.project.as_deref().unwrap_or("project"));
            let (conf_dir, build_dir) = (place(here), place(&package));
            lines.push(format!("export ASV=true ASV_PROJECT={name} ASV_CONF_DIR={conf_dir} ASV_BUILD_DIR={build_dir}"));
            lines.extend(own_commands(build, install, &manifest, add)?);
        } else if is_built {
            lines.push(format!("{add} {FOR_WORKER} {}", quote_text(format!("./{package}").trim_end_matches('/'))));
        } else {
            lines.push(format!("{add} {FOR_WORKER}"));
        }
        Ok(Setup { script: lines.join("\n") + "\n", install: Some((add.to_owned(), declared.clone())) })
    };
    // uv does not see the packages of the environment that `existing` builds on.
    let suits_uv = project.machine.has_uv && !has_own_commands && conf.environment_type.as_deref() != Some("existing");
    let installers = suits_uv.then_some(Installer::Uv).into_iter().chain([Installer::Pip]);
    let mut all = installers.map(setup_with).collect::<anyhow::Result<Vec<_>>>()?;
    if is_built && package.is_empty() {
        // A matrix that nobody runs any more may not install, where the project's own dependencies do.
        all.extend(setups(project, &package, FOR_WORKER));
    } else if !is_built && !has_own_commands {
        // There is nothing to build, so the benchmarks import the source where it lies.
        run.push(format!("PYTHONPATH={}", place(&package)));
    }
    run.push(format!(".venv/bin/python -m photofinish_worker.asv {}", quote(path)));
    Ok(Suite { name: "asv".to_owned(), harness: "asv", setups: all, run: run.join(" ") })
}

/// The directory in which the project is built.
fn package(project: &Project, path: &str, conf: &Conf) -> anyhow::Result<String> {
    let repo = conf.repo.as_deref().unwrap_or(".");
    let local = resolve(directory(path), repo).filter(|found| project.has_directory(found));
    // Many projects name their own repository by its address.
    let subdirectory = conf.repo_subdir.as_deref().unwrap_or_default();
    let named =
        resolve(local.as_deref().unwrap_or_default(), subdirectory).filter(|found| project.has_directory(found));
    let named = named.with_context(|| format!("its repo_subdir, {subdirectory}, is not in this repository"))?;
    match project.owner(&join(&named, "asv.conf.json"), &MANIFESTS) {
        Some(owner) if subdirectory.is_empty() => Ok(owner.to_owned()),
        None if local.is_none() => bail!("it measures another repository, which is where to run this; {ELSEWHERE}"),
        _ => Ok(named),
    }
}

/// `None` stands for asv's default command.
fn own_commands(
    build: Option<&[String]>,
    install: Option<&[String]>,
    manifest: &Manifest,
    add: &str,
) -> anyhow::Result<Vec<String>> {
    let uses_build = install.is_none_or(|lines| {
        lines.iter().any(|line| line.contains("{wheel_file}") || line.contains("{build_cache_dir}"))
    });
    let usual_build = ["python -m pip wheel --no-deps -w {build_cache_dir} {build_dir}".to_owned()];
    let build = build.unwrap_or(if uses_build { &usual_build } else { &[] });
    // pip would pass over a wheel if some package has brought in a release of the project with the same version.
    let usual_install = ["--force-reinstall --no-deps ", ""]
        .map(|flags| format!("in-dir={{env_dir}} python -m pip install {flags}{{wheel_file}}"));
    // asv's environments have these, and a command that builds without isolation needs them.
    let tools = ["build", "setuptools", "wheel"].into_iter().chain(manifest.build_requirements()).map(quote_text);
    let mut lines = vec![
        "export ASV_ENV_DIR=\"$PWD/.venv\" ASV_BUILD_CACHE_DIR=\"$PWD/.venv/wheels\"".to_owned(),
        format!("{add} {FOR_WORKER} {}", tools.collect::<Vec<_>>().join(" ")),
        "mkdir -p \"$ASV_BUILD_CACHE_DIR\"".to_owned(),
        "cd \"$ASV_BUILD_DIR\"".to_owned(),
    ];
    let uninstall = install.map(|_| "return-code=any python -m pip uninstall -y {project}".to_owned());
    for command in build.iter().chain(&uninstall).chain(install.unwrap_or(&usual_install)) {
        lines.push(commands::to_shell(command)?);
    }
    // A wheel's name may hold the commit, and a file that only one side has would make every benchmark count as reached.
    lines.push("rm -f \"$ASV_BUILD_CACHE_DIR\"/*.whl".to_owned());
    Ok(lines)
}
