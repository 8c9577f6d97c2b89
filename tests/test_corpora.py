"""Each corpus layout gives the same table of clips, and variants are sliced out by whole labels."""

import json
import shutil
import tarfile
import zipfile
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import corpora
import msbench
from corpora import HEADER, READINGS, convert, row, write_table
from msbench.languages import get_language
from msbench_builder.corpora import load_corpus
from msbench_builder.funnel import Funnel
from msbench_builder.settings import Settings
from msbench_builder.slicing import slice_corpus

FEW = [
    reading._replace(text=text)
    for reading, text in zip(READINGS, ['"Stop," he said', 'A 5" nail', "NA", "x, y"], strict=False)
]
ENGLISH = get_language("en")


def recent(folder):
    return corpora.common_voice(folder, [row(reading) for reading in FEW])


def release_6(folder):
    header = [name.replace("accents", "accent") for name in HEADER]
    quoted = [row(r, sentence='"{}"'.format(r.text.replace('"', '""')) if '"' in r.text else r.text) for r in FEW]
    table = write_table(recent(folder) / "en" / "validated.tsv", [header, *quoted])
    table.write_bytes(b"\xef\xbb\xbf" + table.read_bytes().replace(b"\n", b"\r\n"))
    return table


def all_quoted(folder):
    rows = [['"{}"'.format(str(cell).replace('"', '""')) for cell in own] for own in (HEADER, *map(row, FEW))]
    return write_table(recent(folder) / "en" / "validated.tsv", rows)


def several_locales(folder):
    return recent(corpora.common_voice(folder, locale="nl"))


def openslr(folder):
    for number, reading in enumerate(FEW):
        convert(reading, folder / "data" / f"{number}" / f"00{number}.flac")
    write_table(folder / "utt_spk_text.tsv", [[f"00{n}", r.speaker, r.text] for n, r in enumerate(FEW)])
    return folder


def line_index(folder):
    for number, reading in enumerate(FEW):
        convert(reading, folder / "wavs" / f"{reading.speaker}_{number}.wav")
    write_table(folder / "line_index.tsv", [[f"{r.speaker}_{n}", r.text] for n, r in enumerate(FEW)])
    return folder


def spreadsheet(folder):
    rows = [[f"en\\clips\\{r.file.name}", '"{}"'.format(r.text.replace('"', '""')), r.speaker] for r in FEW]
    recent(folder).joinpath("en", "validated.tsv").unlink()
    write_table(folder / "metadata.csv", [["My corpus"], ["File Name", "Transcript", "Speaker ID"], *rows], ";")
    (folder / "LICENSE.txt").write_bytes(b"\xa9 someone")
    return folder


def manifest(folder):
    lines = [[json.dumps({"audio_filepath": str(r.file), "text": r.text, "speaker": r.speaker})] for r in FEW]
    return write_table(folder / "manifest.json", lines)


def line_index_from_a_spreadsheet(folder):
    rows = [[f'"{r.speaker}_{n}"', '"{}"'.format(r.text.replace('"', '""')), ""] for n, r in enumerate(FEW)]
    return write_table(line_index(folder) / "line_index.tsv", [["My corpus"], *rows])


def zipped_on_windows(folder):
    files = corpora.contents(openslr(folder))
    with zipfile.ZipFile(folder / "corpus.zip", "w") as archive:
        for name, content in files.items():
            archive.writestr("corpus\\" + name.replace("/", "\\"), content)
    return folder / "corpus.zip"


def archived(layout, kind):
    return lambda folder: folder.parent / shutil.make_archive(folder, kind, layout(folder))


@pytest.mark.parametrize(
    "layout",
    [
        *(recent, release_6, all_quoted, several_locales, openslr, line_index, spreadsheet, manifest),
        *(line_index_from_a_spreadsheet, zipped_on_windows),
        *(archived(recent, "gztar"), archived(recent, "tar"), archived(openslr, "zip"), archived(spreadsheet, "gztar")),
    ],
)
def test_every_layout_gives_the_texts_speakers_and_audio(tmp_path, layout):
    corpus = load_corpus(layout(tmp_path / "mi corpus ñ"), ENGLISH)
    assert list(corpus.clips["text"]) == [reading.text for reading in FEW]
    assert [speaker.rstrip("_") for speaker in corpus.clips["speaker"]] == [reading.speaker for reading in FEW]
    for path, reading in reversed(list(zip(corpus.clips["path"], FEW, strict=True))):
        samples, rate = msbench.audio.Clip(data=corpus.read(path)).read()
        theirs = msbench.audio.Clip(reading.file)
        assert len(samples) / rate == pytest.approx(len(theirs.array) / theirs.sampling_rate, abs=1e-3)


@pytest.mark.parametrize("ending", [b"\n", b"\r", b"\t\r\n"])
def test_fleurs(tmp_path, ending):
    table = corpora.fleurs(tmp_path, FEW) / "data" / "en_us" / "test.tsv"
    table.write_bytes(table.read_bytes().replace(b"\n", ending))
    corpus = load_corpus(tmp_path, ENGLISH)
    assert corpus.clips[["text", "gender", "speaker"]].to_numpy().tolist() == [[r.text, r.gender, ""] for r in FEW]
    assert len(msbench.audio.Clip(data=corpus.read("2.wav")).array) == round(corpus.clips["duration"][2] * 16000)
    with pytest.raises(msbench.InputError, match="is in en_us, not ne-NP"):
        load_corpus(tmp_path, get_language("ne"))


def test_a_librispeech_subset(tmp_path):
    write_table(tmp_path / "SPEAKERS.TXT", [[";ID |SEX"], ["19   ", " F ", " dev-clean ", " 25.19 ", " Name"]], "|")
    write_table(tmp_path / "dev-clean" / "19" / "7" / "19-7.trans.txt", [["19-7-0001 IT IS WHAT I SAID"]])
    (clip,) = load_corpus(tmp_path / "dev-clean", ENGLISH).clips.itertuples()
    assert (clip.path, clip.text, clip.speaker) == ("19/7/19-7-0001.flac", "It is what I said", "19")
    assert (clip.gender, clip.split) == ("female", "dev-clean")


def test_common_voice_splits_durations_and_genders(tmp_path):
    rows = [
        row(reading, gender=gender)
        for reading, gender in zip(FEW, ["male_masculine", "female_feminine", "other", ""], strict=True)
    ]
    folder = corpora.common_voice(tmp_path, rows) / "en"
    write_table(folder / "train.tsv", [HEADER, rows[0]])
    write_table(folder / "dev.tsv", [HEADER, rows[0], rows[1]])
    write_table(folder / "test.tsv", [HEADER])
    write_table(folder / "clip_durations.tsv", [["duration[ms]", "clip"], [4500, rows[1][1]], ["4.500", rows[2][1]]])
    corpus = load_corpus(folder, ENGLISH)
    assert list(corpus.clips["split"]) == ["train", "dev", "validated", "validated"]
    assert list(corpus.clips["gender"]) == ["male", "female", "unknown", "unknown"]
    assert list(corpus.clips["duration"].fillna(0)) == [0, 4.5, 0, 0]
    assert slice_corpus(corpus, Settings.of("en"), Funnel())["split"][0] == "dev"


def test_only_speaker_ids_that_are_hashes_are_cut(tmp_path):
    ids = ["speaker_number_1", "speaker_number_2", "0123456789abcdef" * 8]
    table = write_table(tmp_path / "validated.tsv", [HEADER, *(row(FEW[0], client_id=own, path=own) for own in ids)])
    assert list(load_corpus(table, ENGLISH).clips["speaker"]) == [*ids[:2], "0123456789ab"]


CARIBBEAN = (
    "Caribe: Cuba, Venezuela, Puerto Rico, República Dominicana, Panamá, Colombia caribeña, "
    "México caribeño, Costa del golfo de México"
)
CENTRE = "España: Centro-Sur peninsular (Madrid, Toledo, Castilla-La Mancha)"
SOUTH = "España: Sur peninsular (Andalucia, Extremadura, Murcia)"
LABELS = [
    "México",
    CARIBBEAN,
    f"{CENTRE},México",
    "Otro|México",
    SOUTH,
    "mexicano",
    "nortepeninsular",
    "Norte (Texas, México, Cuba)",
    "",
]


@pytest.mark.parametrize(
    ("lang", "accents", "expected"),
    [("es-MX", None, [0, 2, 3, 5]), ("es_es", None, [2, 6]), ("es", None, range(9)), ("es-CU", [CARIBBEAN], [1])],
)
def test_a_variant_is_sliced_by_whole_labels(tmp_path, lang, accents, expected):
    rows = [row(reading, "es", accents=label) for reading, label in zip(READINGS, LABELS, strict=False)]
    settings = Settings.of(lang, accents=accents)
    clips = slice_corpus(load_corpus(corpora.common_voice(tmp_path, rows, "es"), settings.language), settings, Funnel())
    assert set(clips["accent"]) == {LABELS[index] for index in expected}


def test_brazilian_portuguese_is_a_variant_not_an_accent(tmp_path):
    rows = [
        row(reading, "pt", variant=f"Portuguese ({where})")
        for reading, where in zip(FEW, ["Brasil", "Portugal"], strict=False)
    ]
    corpus = load_corpus(corpora.common_voice(tmp_path, rows, "pt"), get_language("pt"))
    assert list(slice_corpus(corpus, Settings.of("pt-BR"), Funnel())["text"]) == [FEW[0].text]


def test_common_voice_with_other_separators_is_not_taken_for_a_plain_table(tmp_path):
    with pytest.raises(msbench.InputError, match="is from Common Voice"):
        load_corpus(write_table(tmp_path / "validated.tsv", [HEADER, row(FEW[2])], ";"), ENGLISH)


def test_an_archive_that_was_cut_off_is_refused(tmp_path):
    for kind in ("gztar", "tar", "zip"):
        archive = archived(recent, kind)(tmp_path / kind)
        archive.write_bytes(archive.read_bytes()[:300_000])
        with pytest.raises(msbench.InputError, match="Is the download complete"):
            load_corpus(archive, ENGLISH)


def test_a_tar_that_breaks_off_between_two_files_is_refused(tmp_path):
    archive = archived(recent, "tar")(tmp_path / "cv")
    with tarfile.open(archive) as whole:
        last = whole.getmembers()[-1].offset
    content = archive.read_bytes()
    for damaged in (content[:last], content[:last] + b"?" + content[last + 1 :]):
        archive.write_bytes(damaged)
        with pytest.raises(msbench.InputError, match="Is the download complete"):
            load_corpus(archive, ENGLISH)


TABLES = {
    "validated.tsv": "".join("\t".join(map(str, cells)) + "\n" for cells in (HEADER, *map(row, FEW))),
    "test.tsv": '1\t1.wav\t"A" b\ta b\ta | b |\t16000\tMALE\n' * 2,
    "line_index.tsv": "a_1\tSome words\n" * 2,
    "1-2.trans.txt": "1-2-3 SOME WORDS\n",
    "clips.csv": 'audio,text,speaker\na.wav,"Some, words",1\n',
    "clips.jsonl": '{"audio": "a.wav", "text": "Some words"}\n',
}
PIECES = [b"", b"\t", b"\n", b"\r", b'"', b",", b"\0", b"\xff", b"\\u0000", b"accent\t", b"9" * 5000, "²".encode()]


@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
@settings(max_examples=100)
@given(st.sampled_from(list(TABLES)), st.floats(0, 1), st.integers(0, 30), st.sampled_from(PIECES))
def test_a_damaged_table_gives_clips_or_a_message(tmp_path_factory, name, where, cut, piece):
    content, table = TABLES[name].encode(), tmp_path_factory.mktemp("damaged") / name
    at = int(where * len(content))
    table.write_bytes(content[:at] + piece + content[at + cut :])
    with suppress(msbench.InputError):
        assert slice_corpus(load_corpus(table, ENGLISH), Settings.of("en"), Funnel())["text"].str.len().all()


def test_votes_and_labels_as_people_type_them(tmp_path):
    folder = corpora.common_voice(tmp_path, [row(FEW[0], gender="FEMALE.", up_votes="２")]) / "en"
    clips = load_corpus(folder, ENGLISH).clips
    assert clips[["gender", "approved"]].to_numpy().tolist() == [["female", True]]
