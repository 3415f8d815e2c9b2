//! Metal: each source to AIR, and that to a library.

use std::path::PathBuf;
use std::process::Command;

use cuew_toolchain::metal;

use crate::cache::Toolchain;
use crate::depfile::Dialect;
use crate::error::refuse;
use crate::job::Job;
use crate::output::{Built, BuiltImage, BuiltKernel};
use crate::session::Session;
use crate::{ImageKind, Output, Result, clang};

const VARIABLES: [&str; 7] = [
    "DEVELOPER_DIR",
    "SDKROOT",
    "TOOLCHAINS",
    "MACOSX_DEPLOYMENT_TARGET",
    "IPHONEOS_DEPLOYMENT_TARGET",
    "TVOS_DEPLOYMENT_TARGET",
    "XROS_DEPLOYMENT_TARGET",
];

pub(crate) fn build(session: &Session) -> Result<Built> {
    let Session { settings, cargo, .. } = session;
    let sdk = sdk(cargo.target())?;
    let xcrun = match &settings.compiler {
        Some(path) => cargo.tool("`compiler`", path)?,
        None => metal::xcrun(cargo.environment(["PATH"]))?,
    };
    let ask = |args: &[&str]| xcrun.output(&[&["--sdk", sdk], args].concat());
    let tool = |name| {
        let mut command = Command::new(xcrun.path());
        command.args(["--sdk", sdk, name]);
        command
    };
    // Every Mac has an xcrun, but only Xcode brings the compiler.
    let banner = match ask(&["metal", "--version"]) {
        Ok(banner) => banner,
        Err(why) => refuse!(Unavailable, "no Metal compiler found; install Xcode's\n{why}"),
    };
    let mut toolchain = Toolchain { facts: session.values(&VARIABLES), files: Vec::new() };
    toolchain.facts.extend([banner.clone(), ask(&["--show-sdk-version"])?]);
    toolchain.facts.extend(session.checkout_fact(clang::is_debug_flag));
    for name in ["metal", "metallib"] {
        toolchain.files.push(ask(&["--find", name])?.trim().into());
    }
    let pack = |job: &mut Job, airs: &[PathBuf]| {
        let mut command = tool("metallib");
        command.args(airs);
        job.run_to(command, "code.metallib");
        vec![BuiltImage::new(ImageKind::Metallib, Vec::new(), job.keep("code.metallib"))]
    };

    let (mut jobs, mut kernels, mut airs) = (Vec::new(), Vec::new(), Vec::new());
    for source in &session.sources {
        let mut job = session.job(source, Some(sdk.to_owned()), Dialect::Make);
        let mut command = tool("metal");
        command.args(settings.std.iter().map(|std| format!("-std={std}")));
        command.args(settings.opt_level.map(|level| format!("-O{level}")));
        if settings.debug {
            command.args(["-gline-tables-only", "-frecord-sources"]);
        }
        clang::add_settings(&mut command, session, None);
        clang::add_source(&mut command, "metal", &job);
        job.run_to(command, "code.air");
        if settings.output == Output::Linked {
            airs.push(job.keep("code.air"));
        } else {
            let air = job.dir.join("code.air");
            kernels.push(BuiltKernel::of_source(source, pack(&mut job, &[air])));
        }
        jobs.push(job);
    }
    session.run(jobs, &toolchain)?;
    if settings.output == Output::Linked {
        let mut job = session.link_job(Some(sdk.to_owned()), &airs);
        kernels.push(BuiltKernel::of_all(session, pack(&mut job, &airs)));
        session.run(vec![job], &toolchain)?;
    }

    // "Apple metal version 32023.155 (metalfe-32023.155)"
    let toolkit = banner.split_whitespace().find_map(|word| word.parse().ok());
    Ok(Built { toolkit, kernels, ..Built::default() })
}

fn sdk(target: &str) -> Result<&'static str> {
    let parts: Vec<_> = target.split('-').collect();
    let (device, simulator) = match parts[..] {
        [_, "apple", "darwin"] | [_, "apple", "ios", "macabi"] => return Ok("macosx"),
        [_, "apple", "ios", ..] => ("iphoneos", "iphonesimulator"),
        [_, "apple", "tvos", ..] => ("appletvos", "appletvsimulator"),
        [_, "apple", "visionos", ..] => ("xros", "xrsimulator"),
        _ => refuse!(Unavailable, "Metal is not available for the target {target:?}"),
    };
    Ok(if matches!(parts[..], ["x86_64", ..] | [.., "sim"]) { simulator } else { device })
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_of_apples_targets_has_its_sdk() {
        for (target, sdk) in [
            ("aarch64-apple-darwin", "macosx"),
            ("x86_64-apple-ios-macabi", "macosx"),
            ("aarch64-apple-ios", "iphoneos"),
            ("aarch64-apple-ios-sim", "iphonesimulator"),
            ("x86_64-apple-ios", "iphonesimulator"),
            ("aarch64-apple-tvos", "appletvos"),
            ("aarch64-apple-visionos-sim", "xrsimulator"),
        ] {
            assert_eq!(super::sdk(target).unwrap(), sdk);
        }
        assert!(super::sdk("aarch64-apple-watchos").is_err());
    }
}
