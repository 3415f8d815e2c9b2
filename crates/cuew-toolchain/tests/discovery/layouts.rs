//! Each layout in which the C loaders find a library is searched here too, and those of other libraries.

use cuew_toolchain::__libraries::{cuda_major_in, rocm_installations};
use cuew_toolchain::Environment;
use cuew_toolchain::cuda::Installation;
use fake_driver::situations::*;

use crate::tree::Tree;

type Search = fn(&Environment) -> Vec<Installation>;
type System = fn(&Tree) -> Environment;

fn assert_searches(
    system: System,
    search: Search,
    package: &str,
    (variable, value, dir): (&str, &str, &str),
) {
    let dir = for_this_processor(dir);
    let tree = Tree::of(&[&format!("{dir}/x")]);
    let environment =
        system(&tree).with(variable, value.replace("~/", tree.path("").to_str().unwrap()));
    let dirs = search(&environment).into_iter().flat_map(|it| it.library_dirs(package));
    let dirs = Vec::from_iter(dirs.map(|dir| tree.relative(&dir)));
    assert!(dirs.contains(&dir), "{package}: with {variable}, {dir} is not among {dirs:?}");
}

#[test]
fn every_layout_of_the_c_loaders_is_searched() {
    let tables: &[(System, Search, _)] = &[
        #[cfg(unix)]
        (Tree::linux, Installation::all, CUDA_ON_LINUX),
        #[cfg(unix)]
        (Tree::linux, rocm_installations, ROCM_ON_LINUX),
        (Tree::windows, Installation::all, CUDA_ON_WINDOWS),
        (Tree::windows, rocm_installations, ROCM_ON_WINDOWS),
    ];
    for &(system, search, layouts) in tables {
        layouts.iter().for_each(|&layout| assert_searches(system, search, "any", layout));
    }
}

#[test]
#[cfg(unix)]
fn the_hpc_sdk_has_its_libraries_beside_its_toolkit() {
    let sdk = "opt/nvidia/hpc_sdk/Linux_x86_64/25.9";
    let dirs = ["math_libs/12.9/lib64", "comm_libs/12.9/nccl/lib"];
    let dirs = dirs.map(|dir| for_this_processor(&format!("{sdk}/{dir}")));
    let (tree, sdk) = (Tree::of(&[]), for_this_processor(sdk));
    for version in ["12.9", "13.0"] {
        tree.write(&format!("{sdk}/cuda/{version}/bin/nvcc"), "");
        dirs.iter().for_each(|dir| tree.write(&format!("{}/x", dir.replace("12.9", version)), ""));
    }
    let searched = |environment| {
        let first = Installation::all(&environment).remove(0).library_dirs("cublas");
        Vec::from_iter(first.iter().map(|dir| (tree.relative(dir), cuda_major_in(dir).unwrap())))
    };
    assert_eq!(searched(tree.linux()), dirs.clone().map(|dir| (dir.replace("12.9", "13.0"), 13)));
    let named = tree.linux().with("CUDA_HOME", tree.path(&format!("{sdk}/cuda/12.9")));
    assert_eq!(searched(named), dirs.map(|dir| (dir, 12)));
}

#[test]
#[cfg(unix)]
fn an_hpc_sdk_is_found_by_its_own_nvcc_and_may_have_one_set_of_libraries() {
    let dirs = ["sdk/cuda/13.0/lib64", "sdk/math_libs/lib64"];
    let tree =
        Tree::of(&["sdk/cuda/13.0/lib64/x", "sdk/math_libs/lib64/x", "sdk/compilers/bin/nvcc"]);
    std::os::unix::fs::symlink("13.0/lib64", tree.path("sdk/cuda/lib64")).unwrap();
    for (variable, value) in [("PATH", "sdk/compilers/bin"), ("CUDA_HOME", "sdk/cuda/13.0")] {
        let all = Installation::all(&tree.linux().with(variable, tree.path(value)));
        assert_eq!(all[0].library_dirs("cublas"), dirs.map(|dir| tree.path(dir)), "{variable}");
    }
}

#[test]
fn nvtx_has_a_directory_of_its_own_on_windows() {
    assert_searches(
        Tree::windows,
        Installation::all,
        "nvtx",
        ("NVTOOLSEXT_PATH", "~/ext", "ext/bin/x64"),
    );
}

#[test]
fn cudnns_installer_has_a_directory_for_each_cuda_which_serves_no_other_library() {
    let platform = if cfg!(target_arch = "aarch64") { "arm64" } else { "x64" };
    let bin = "Program Files/NVIDIA/CUDNN/v9.20/bin";
    let dirs = [format!("{bin}/13.1/{platform}"), format!("{bin}/12.9")];
    let tree = Tree::of(&[&format!("{}/x", dirs[0]), &format!("{}/x", dirs[1])]);
    let [installation] = &Installation::all(&tree.windows())[..] else { panic!("not one") };
    for (dir, major) in dirs.iter().zip([13, 12]) {
        assert!(installation.library_dirs("cudnn").contains(&tree.path(dir)), "{dir}");
        assert_eq!(cuda_major_in(&tree.path(dir)), Some(major));
    }
    assert!(installation.library_dirs("cublas").is_empty());
}

/// `scripts/pathfinder-places` lists them, a line for each.
#[test]
#[cfg(unix)]
#[ignore = "needs NVIDIA's cuda-pathfinder: run scripts/test-matrix"]
fn every_place_that_pathfinder_knows_for_our_libraries_is_searched() {
    let list = std::env::var_os("CUEW_TEST_PATHFINDER").expect("run scripts/test-matrix");
    let list = std::fs::read_to_string(list).unwrap();
    assert!(list.lines().count() > 50, "{list}");
    for line in list.lines() {
        let [system, package, variable, value, dir] = *Vec::from_iter(line.split('\t')) else {
            panic!("{line}")
        };
        let system = if system == "linux" { Tree::linux } else { Tree::windows };
        assert_searches(system, Installation::all, package, (variable, value, dir));
    }
}
