"""The text rules, as users meet them: through `normalize` and the WER module."""

import itertools
import re
import unicodedata

import jiwer
import pytest
from hypothesis import given
from hypothesis import strategies as st
from num2words import CONVERTER_CLASSES, num2words
from unicode_rbnf import RbnfEngine

import msbench
from material import DATA, needs_data
from msbench import languages
from msbench.languages import get_language
from msbench.normalize import normalize, normalize_pair, version

LANGUAGES = ["en-US", "es-ES", "es-MX", "nl-NL", "pt-BR", "ky", "ne-NP"]


def score(reference, transcript, lang):
    return msbench.load_metric("corpus_wer").compute(predictions=[transcript], references=[reference], lang=lang)


def errors(reference, transcript, lang):
    result = score(reference, transcript, lang)
    return result["subs"] + result["dels"] + result["ins"]


@pytest.mark.parametrize(
    ("lang", "one", "other"),
    [
        ("en", "I don’t know", "I don't know."),
        ("en", "He said 'stop' twice", "He said stop twice"),
        ("en", "‘Stop,’ he said, ‘the boys’ toys are here’", "stop he said the boys' toys are here"),
        (
            "en",
            "'stop' the boys' coach said, 'for the girls' and 'now'",
            "stop the boys' coach said for the girls and now",
        ),
        ("es", "Dijo '¿quién eres' y se fue", "dijo quién eres y se fue"),
        ("en", "'Stop he said", "stop he said"),
        ("en", "a well-known fact", "a well known fact"),
        ("en", "fifty people came", "50 people came"),
        ("en", "one thousand miles", "1,000 miles"),
        ("en", "a thousand miles", "1000 miles"),
        ("en", "the third of May", "the 3rd of May"),
        ("en", "it costs five dollars", "It costs $5."),
        ("en", "one thousand two hundred and fifty dollars and fifty cents", "$1,250.50"),
        ("en", "two point five million dollars", "$2.5 million"),
        ("en", "ten percent", "10%"),
        ("en", "in nineteen eighty four", "in 1984"),
        ("en", "the nineteen eighties", "the 1980s"),
        ("en", "one hundred twenty", "120"),
        ("en", "one hundred and twenty", "120"),
        ("en", "minus three point one four", "-3.14"),
        ("en", "pages five six", "pages 5-6"),
        ("en", "at seven oh five", "at 7:05"),
        ("en", "zero zero seven", "007"),
        ("en", "Mister Smith", "Mr. Smith"),
        ("en", "salt and pepper", "salt & pepper"),
        ("en", "in 1984 two came", "in nineteen eighty-four 2 came"),
        ("en", "soft\u00adly\u00a0said 😀", "softly said"),
        ("en", "twelve hundred fifty dollars and fifty cents", "$1,250.50"),
        ("en", "fifteen million dollars", "$15M"),
        ("en", "twenty nine cents", "$0.29"),
        ("en", "in ten sixty six", "in 1066"),
        ("en", "the nineteen hundreds", "the 1900s"),
        ("en", "two and a half percent", "2.5%"),
        ("en", "two and a half cups", "2½ cups"),
        ("en", "three quarters full", "3/4 full"),
        ("en", "thirty to forty percent", "30–40%"),
        ("en", "at half past three", "at 3:30"),
        ("en", "a quarter to eight", "19:45"),
        ("en", "ten thirty a.m.", "10:30am"),
        ("en", "eight PM", "8 p.m."),
        ("en", "October the thirty-first", "Oct. 31"),
        ("en", "on the fourth of May", "on 4 May"),
        ("en", "March fourth twenty nineteen", "03/04/2019"),
        ("en-GB", "the third of April twenty nineteen", "03/04/2019"),
        ("en", "March fourth twenty nineteen", "2019-03-04"),
        ("en", "minus five degrees Celsius", "-5°C"),
        ("en", "five kilometres", "five km"),
        ("en", "for example, this", "e.g., this"),
        ("en", "number one", "No. 1"),
        ("en", "I said no. Five left", "I said no. 5 left"),
        ("en", "help at example dot org", "help@example.org"),
        ("en", "five five five oh one four two", "555-0142"),
        ("en", "version two point ten point fourteen", "version 2.10.14"),
        ("es", "mil quinientos euros", "1.500 euros"),
        ("es", "a las cuatro y media", "a las 16:30 h"),
        ("es", "dos millones de euros", "2 millones €"),
        ("es", "la segunda vez en Estados Unidos", "la 2.ª vez en EE. UU."),
        ("es", "tres coma cinco", "3,5"),
        ("es", "veintiún años", "21 años"),
        ("es", "doscientas personas", "200 personas"),
        ("es", "¿El primer piso?", "el 1.er piso"),
        ("es", "el año", unicodedata.normalize("NFD", "el año")),
        ("es-MX", "mil quinientos pesos", "$1,500"),
        ("es-MX", "tres punto cinco", "3.5"),
        ("pt-BR", "dezesseis anos", "16 anos"),
        ("pt-BR", "duas casas", "2 casas"),
        ("pt-BR", "dez reais e cinquenta centavos", "R$ 10,50"),
        ("pt-BR", "às duas e meia", "às 14h30"),
        ("pt-BR", "primeiro de maio", "1 de maio"),
        ("pt-PT", "dezasseis anos", "16 anos"),
        ("nl", "een van de twee", "1 van de 2"),
        ("nl", "één van de twee", "1 van de 2"),
        ("nl", "tweeduizend vijf", "2005"),
        ("nl", "de derde keer", "de 3e keer"),
        ("ky", "жыйырма бир киши", "21 киши"),
        ("nl", "om half vier", "om 15.30 uur"),
        ("nl", "twaalf euro vijftig", "12,50 euro"),
        ("nl", "onder andere twee honderd", "o.a. 200"),
        ("ky", "үч бүтүн ондон беш пайызга", "3,5%га"),
        ("ky", "саат он төрт отузда", "саат 14:30да"),
        ("ky", "он сом элүү тыйын жана башка", "10,50 сом ж.б."),
        ("ne", "साढे तीन बजे", "३:३० बजे"),
        ("ne", "पाँच सय रुपैयाँमा", "रु. ५००मा"),
        ("ne", "वडा नम्बर नौ", "वडा नं. 9"),
        ("ky", "беш миң сом", "5 000 сом"),
        ("ky", "миң тогуз жүз сексен төртүнчү жылы", "1984-жылы"),
        ("ne", "नेपाल राम्रो छ।", "नेपाल राम्रो छ"),
        ("ne", "गर्\u200dयो", "गर्यो"),
        ("ne", "'नेपाल'को", "नेपालको"),
        ("ne", "एक लाख", "१,००,०००"),
        ("zh", "今天天氣很好，我們走。", "今天天气很好 我们走"),
        ("zh", "二零二零年增长百分之十", "2020年增长10%"),
        ("de", "drei Komma fünf", "3,5"),
        ("fr", "l’été, mille fois", "l'été 1\u202f000 fois"),
        ("nb", "tre", "3"),
        ("tr", "IŞIK İYİ", "ışık iyi"),
        ("yo", "Ọjọ́ 25!", "ọjọ́ 25"),
    ],
)
def test_two_spellings_of_the_same_speech(lang, one, other):
    assert errors(one, other, lang) == errors(other, one, lang) == 0


@pytest.mark.parametrize(
    ("lang", "reference", "transcript", "expected"),
    [
        ("en", "fifteen", "50", 1),
        ("en", "15", "50", 1),
        ("en", "we're here", "were here", 1),
        ("en", "-3", "three", 1),
        ("en", "$5", "five euros", 1),
        ("en", "$20.05", "twenty five", 1),
        ("en", "120", "one two zero", 2),
        ("en", "$0.29", "twenty nine", 1),
        ("en", "3:30", "half past four", 1),
        ("en", "8 am", "eight p m", 1),
        ("en", "May 3", "may fourth", 1),
        ("en", "3 cats", "third cats", 1),
        ("en", "no cats", "number cats", 1),
        ("en", "2.05", "two point five", 1),
        ("es", "la 2.ª", "la segundo", 1),
        ("nl", "3:30", "half drie", 1),
        ("ky", "3,5", "үч бүтүн жүздөн беш", 1),
        ("es", "el año", "el ano", 1),
        ("es", "mil quinientos", "1,500", 2),
        ("ne", "दिन", "दान", 1),
    ],
)
def test_different_speech_stays_an_error(lang, reference, transcript, expected):
    assert errors(reference, transcript, lang) == expected


def test_apostrophes_that_belong_to_a_word_stay():
    assert normalize("'Tis the boys' ball, give 'em yo' hand", "en") == "'tis the boys' ball give 'em yo' hand"
    assert normalize("'s Ochtends zo'n 'mooie' dag", "nl") == "'s ochtends zo'n mooie dag"


def test_vowel_signs_do_not_split_words():
    assert score("नेपाल राम्रो छ।", "नेपाल राम्रो छ", "ne")["n_ref_words"] == 3


@pytest.mark.parametrize(
    ("lang", "reference", "transcript"),
    [("zh", "今天天气很好", "今天天气不好"), ("ja", "今日は晴れだ", "今日は腫れだ")],
)
def test_scripts_without_spaces_rank_by_cer(lang, reference, transcript):
    result = score(reference, transcript, lang)
    assert (result["headline"], result["cer_corpus"]) == ("cer_corpus", pytest.approx(1 / 6))


def test_a_reference_without_words():
    alone = score("...", "hello", "en")
    assert (alone["ins"], alone["n_empty_ref"], alone["wer_corpus"]) == (1, 1, None)
    mixed = msbench.load_metric("corpus_wer").compute(predictions=["hello", "a b"], references=["...", "a b"])
    assert (mixed["wer_corpus"], mixed["wer_macro"]) == (0.5, 0)


@pytest.mark.parametrize(
    ("typed", "code"),
    [("en", "en-US"), ("en_us", "en-US"), (" EN-US", "en-US"), ("eng", "en-US"), ("pt", "pt-BR"), ("npi", "ne-NP"),
     ("ky-KG", "ky"), ("es_mx", "es-MX"), ("en-gb", "en-GB"), ("de", "de")],
)  # fmt: skip
def test_language_codes_in_any_usual_spelling(typed, code):
    assert score("a", "a", typed)["lang"] == code


@pytest.mark.parametrize("typed", ["xx", "klingon", "", "und", "en US!", "x-mine"])
def test_unknown_languages_are_refused(typed):
    with pytest.raises(msbench.InputError, match="Unknown language"):
        normalize("a", typed)


@pytest.mark.parametrize(
    ("lang", "speller"), [("en", "en"), ("es", "es"), ("nl", "nl"), ("pt-BR", "pt_BR"), ("fr", "fr")]
)
@given(number=st.integers(0, 10**9), step=st.integers(1, 1000))
def test_a_number_matches_its_words_and_no_other_number(lang, speller, number, step):
    reference, transcript = normalize_pair(num2words(number, lang=speller), str(number), lang)
    assert reference == transcript
    reference, transcript = normalize_pair(num2words(number + step, lang=speller), str(number), lang)
    assert reference != transcript


AWKWARD = st.lists(
    st.sampled_from([*"0159.,:'’-$%€& \u00a0ºaé५²/½h–", "st", "000", "Mr", "r$", "s", "km", "may", "रु"]), max_size=14
)


@given(st.sampled_from([*LANGUAGES, "zh", "de", "yo"]), st.text() | AWKWARD.map("".join), AWKWARD.map("".join))
def test_any_text_comes_out_as_plain_words(lang, one, other):
    for text in (normalize(one, lang), *normalize_pair(one, other, lang)):
        assert text == " ".join(text.split())
        assert all(char in "' " or unicodedata.category(char)[0] in "LMN" for char in text)


@given(
    st.sampled_from(LANGUAGES),
    st.text("aA'’ .é")
    | st.text(st.characters(max_codepoint=255))
    | st.text("ΣσÖѳңनि़्e\u0301 .।")
    | st.text()
    | AWKWARD.map("".join),
)
def test_the_short_cut_for_plain_texts_changes_nothing(lang, text):
    """An invisible character sends a text through the full rules."""
    assert normalize(text, lang) == normalize(text + "\u200d", lang)


READINGS = {
    "120": ["one hundred twenty", "one hundred and twenty", "a hundred twenty", "a hundred and twenty"],
    "St": ["saint", "street", "st"],
    "&": ["and", ""],
    "and": ["and"],
    "one": ["one"],
}


@given(
    st.lists(st.sampled_from(list(READINGS)), min_size=1, max_size=7)
    | st.permutations(["120", "120", "St", "&", "one", "St"]),
    st.lists(
        st.sampled_from(["one", "a", "hundred", "and", "twenty", "saint", "street", "x"]), min_size=1, max_size=14
    ),
)
def test_the_closest_of_all_readings_counts(written, said):
    def distance(reference, transcript):
        counts = jiwer.process_words(reference, transcript)
        return counts.substitutions + counts.deletions + counts.insertions

    readings = (" ".join(choice) for choice in itertools.product(*(READINGS[part] for part in written)))
    best = min(distance(" ".join(said), reading) for reading in readings)
    assert distance(*normalize_pair(" ".join(said), " ".join(written), "en")) == best


@pytest.mark.parametrize("lang", sorted({*RbnfEngine.get_supported_languages(), *CONVERTER_CLASSES} - {"kz"}))
def test_every_language_that_a_library_covers_spells_numbers(lang):
    spelt = [normalize(number, lang) for number in ("7", "21", "1234567")]
    assert len(set(spelt)) == 3
    assert not re.search("[0-9]", "".join(spelt))


@pytest.mark.parametrize("count", [300, 1300], ids=["whole", "block by block"])
def test_a_text_with_hundreds_of_numbers(count):
    years = [1700 + step * 7 % 300 for step in range(count)]
    said = " then ".join(num2words(year, to="year" if year % 2 else "cardinal") for year in years)
    assert errors(" then ".join(map(str, years)), said, "en") == 0
    assert errors(" then ".join(map(str, years)), said.replace(" then ", " than ", 9), "en") == 9


@needs_data
def test_real_nepali_keeps_every_letter():
    for line in (DATA / "openslr43-nepali-text" / "line_index.tsv").read_text(encoding="utf-8").splitlines():
        text = unicodedata.normalize("NFC", line.split("\t")[1].replace("\u200d", "").replace("\u200c", ""))
        letters = "".join(char for char in text if unicodedata.category(char)[0] in "LM")
        assert normalize(re.sub(r"\d", "", text), "ne").replace(" ", "").replace("डाक्टर", "डा") == letters.replace(
            "डाक्टर", "डा"
        )


@pytest.fixture
def _finnish_files(tmp_path, monkeypatch):
    monkeypatch.setattr(languages, "files", lambda package: tmp_path)
    monkeypatch.setattr(languages, "_files", lambda: ["fi", "fi-SE"])
    get_language.cache_clear()
    yield
    get_language.cache_clear()


@pytest.mark.usefixtures("_finnish_files")
@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('units = { "%" = { many = ["prosenttia"] } }', "'prosenttia' needs {}"),
        ('units = { "%" = { one = ["{} prosentti"] } }', "needs `many`"),
        ('time = ["{hour} {m}"]', "needs {h}"),
        ('ordinal = "("', "not a regular expression"),
        ("pont = []", "`pont` is not a key"),
        ("point = [", "Invalid value"),
    ],
)
def test_a_slip_in_a_language_file_is_named(tmp_path, content, message):
    (tmp_path / "fi.toml").write_text(content)
    with pytest.raises(msbench.InputError, match=rf"fi\.toml: .*{re.escape(message)}"):
        normalize("5 %", "fi")


@pytest.mark.usefixtures("_finnish_files")
def test_a_new_language_file_reads_numbers_and_shows_in_the_signature(tmp_path):
    assert "text=2|" in score("a", "a", "sv")["signature"]
    (tmp_path / "fi.toml").write_text('[units]\n"%" = { many = ["{} prosenttia"] }')
    (tmp_path / "fi-SE.toml").write_text('like = "fi"\nrevision = 2')
    assert errors("viisi prosenttia", "5 %", "fi-FI") == 0
    assert ["text=2+1|" in score("a", "a", "fi-FI")["signature"], version("default", "fi-SE")] == [True, "2+3"]


def test_each_benchmark_language_has_its_own_file():
    assert all(get_language(code).code == code and get_language(code).point for code in LANGUAGES)
