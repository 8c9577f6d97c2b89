import shutil
import zipfile

from material import ROOT


def test_the_wheel_holds_every_file_of_each_package(python, tmp_path):
    folders = {"msbench": "shared/msbench", "msbench_builder": "dataset_builder", "msbench_metrics": "metrics"}
    folders["msbench_space"] = "spaces"
    source = shutil.copytree(
        ROOT, tmp_path / "source", ignore=shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build")
    )
    built = python("-m", "build", "--no-isolation", "--outdir", tmp_path, source)  # the wheel is built from the sdist
    assert built.returncode == 0, built.stderr
    (wheel,) = tmp_path.glob("msbench_tts-*.whl")
    expected = {
        f"{package}/{file.relative_to(source / folder).as_posix()}"
        for package, folder in folders.items()
        for file in (source / folder).rglob("*")
        if file.is_file()
    }
    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if ".dist-info/" not in name} == expected
