//! One fatbin from files that call each other.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::images::{PTX, note_ptx_version, noted_ptx_version};
use super::plan::{DEVICE_RUNTIME, Plan, gencode, number};
use crate::error::refuse;
use crate::job::{self, Job};
use crate::output::{Built, BuiltImage, BuiltKernel};
use crate::targets::is_ptx;
use crate::{Arch, ImageKind, Result};

pub(super) fn build(plan: &Plan) -> Result<Built> {
    let session = plan.session;
    let (mut compiles, mut links) = (Vec::new(), Vec::new());
    let mut linked = Vec::new();
    for arch in targets(plan)? {
        let mut objects = Vec::new();
        for source in &session.sources {
            let (mut job, command) = plan.start(source, Some(&arch));
            objects.push(compile(&mut job, command, &arch));
            compiles.push(job);
        }
        let mut job = session.link_job(Some(arch.to_string()), &objects);
        let file = link(plan, &mut job, &arch, &objects)?;
        linked.push((arch, file));
        links.push(job);
    }
    session.run(compiles, &plan.toolchain)?;
    session.run(links, &plan.toolchain)?;

    let files: Vec<_> = linked.iter().map(|(_, file)| file.clone()).collect();
    let mut job = session.link_job(None, &files);
    let images = linked.iter().map(|(arch, file)| (arch.clone(), from_sibling(file)));
    plan.pack(&mut job, "code.fatbin", &images.collect::<Vec<_>>())?;
    let file = job.keep("code.fatbin");
    session.run(vec![job], &plan.toolchain)?;

    let ptx = linked.iter().find(|(arch, _)| is_ptx(arch));
    let arches = linked.iter().map(|(arch, _)| arch.clone()).collect();
    let image = BuiltImage {
        ptx_version: ptx.map(|(_, file)| noted_ptx_version(file)).transpose()?,
        compressed: !session.settings.uncompressed,
        ..BuiltImage::new(ImageKind::Fatbin, arches, file)
    };
    Ok(Built { kernels: vec![BuiltKernel::of_all(session, vec![image])], ..Built::default() })
}

/// Those chosen, without the PTX if the linker cannot write any.
fn targets(plan: &Plan) -> Result<Vec<Arch>> {
    let (mut ptx, cubins): (Vec<_>, Vec<_>) = plan.chosen.iter().cloned().partition(is_ptx);
    let mut nvlink = Command::new(plan.program("nvlink")?);
    if !ptx.is_empty() && !job::run(nvlink.arg("--help"))?.contains("--emit-ptx") {
        let lack = format!("the linker of nvcc {} cannot write PTX", plan.nvcc.version);
        if cubins.is_empty() {
            refuse!(Target, "{lack}; name a target for machine code, or use a later toolkit");
        }
        plan.session
            .cargo
            .warn(format_args!("{lack}, so later GPUs cannot run the linked kernels"));
        ptx.clear();
    }
    Ok([cubins, ptx].concat())
}

/// PTX cannot be linked, but the form for link-time optimisation can be linked into PTX.
fn compile(job: &mut Job, mut command: Command, arch: &Arch) -> PathBuf {
    let name = if is_ptx(arch) {
        let number = number(arch);
        command.args(["-fatbin", "-gencode", &format!("arch=compute_{number},code=lto_{number}")]);
        "code.fatbin"
    } else {
        command.arg("-cubin").args(gencode(arch));
        "code.cubin"
    };
    command.arg("-rdc=true");
    job.run_to(command, name);
    job.keep(name)
}

fn link(plan: &Plan, job: &mut Job, arch: &Arch, objects: &[PathBuf]) -> Result<PathBuf> {
    let name = if is_ptx(arch) { PTX } else { "code.cubin" };
    let mut command = plan.tool_for(job, "nvlink")?;
    command.args(["-m64", &format!("--arch=sm_{}", number(arch)), "-o", name]);
    command.args(plan.session.settings.debug.then_some("-g"));
    command.args(objects.iter().map(|object| from_sibling(object)));
    // For kernels that launch kernels. Nothing is taken from it for others.
    command.args(plan.nvcc.toolkit.library(DEVICE_RUNTIME));
    if is_ptx(arch) {
        command.args(["-dlto", "--emit-ptx", "-nvvmpath"]).arg(nvvm_dir(plan, job));
    }
    job.run(command, name);
    if is_ptx(arch) {
        note_ptx_version(job);
    }
    Ok(job.keep(name))
}

/// Where nvlink finds its optimiser. pip's wheels keep that elsewhere, so they get links to it.
fn nvvm_dir(plan: &Plan, #[cfg_attr(not(unix), expect(unused))] job: &mut Job) -> PathBuf {
    let libdevice = plan.setting("NVVMIR_LIBRARY_DIR").unwrap_or(Path::new(""));
    #[cfg(unix)]
    if let Some(libnvvm) = plan.nvcc.toolkit.library(super::plan::WHEELS_NVVM) {
        use std::os::unix::fs::symlink;
        let libdevice = libdevice.to_owned();
        job.tidy(move |dir| {
            std::fs::create_dir(dir.join("lib64"))?;
            symlink(libnvvm, dir.join("lib64/libnvvm.so"))?;
            symlink(libdevice, dir.join("libdevice"))
        });
        return ".".into();
    }
    libdevice.parent().unwrap_or(libdevice).to_owned()
}

/// The path of one job's file from another job's directory.
fn from_sibling(file: &Path) -> String {
    let work = file.ancestors().nth(2).unwrap_or(file);
    Path::new("..").join(file.strip_prefix(work).unwrap_or(file)).to_string_lossy().into_owned()
}
