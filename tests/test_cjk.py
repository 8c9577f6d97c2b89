"""Chinese, Japanese and Korean under the default text rules."""

import pytest

from msbench.error_rates import character_errors
from msbench.languages import get_language
from msbench.normalize import normalize_pair
from msbench.protocols import PROTOCOLS


@pytest.mark.parametrize(
    ("lang", "reference", "transcript", "errors"),
    [
        ("zh", "今天天气很好", "今天天氣不好。", 1),
        ("zh-TW", "我們後來去了臺灣", "我们 后来去了台湾", 0),
        ("zh", "二〇二四年有两万两千人", "2024年有22,000人", 0),
        ("zh", "一共十二万", "一共120000", 0),
        ("zh", "十两万", "120000", 1),
        ("zh", "百分之三点五", "３．５％", 0),
        ("zh", "三点零五分出发", "3:05出发", 0),
        ("zh", "五十元，二十五摄氏度", "￥50，25℃", 0),
        ("zh", "电话幺三八零零幺三", "电话1380013", 0),
        ("zh", "十五", "50", 2),
        ("zh", "ＣＰＵ很快", "cpu很快", 0),
        ("ja", "二千二十四年に三人来た", "2024年に3人来た。", 0),
        ("ja", "千五百円、十パーセント", "¥1,500、10％", 0),
        ("ja", "三時十五分に一点五キロ", "3:15に1.5km", 0),
        ("ja", "「ガラス」のコーヒー", "ｶﾞﾗｽのｺｰﾋｰ", 0),
        ("ja", "図書館の国語", "圖書館の國語", 2),
        ("ja", "十五", "50", 2),
        ("ko", "할 수 있어요", "할수 있어요.", 0),
        ("ko", "사과 세 개와 삼 층", "사과 3개와 3층", 0),
        ("ko", "이천이십사 년에 만 오천 원", "2024년에 ₩15,000", 0),
        ("ko", "세 시 십오 분에 오 점 오 퍼센트", "3:15에 5.5%", 0),
        ("ko", "한글", "\u1112\u1161\u11ab\u1100\u1173\u11af", 0),
        ("ko", "십오", "50", 2),
    ],
)
def test_character_errors(lang, reference, transcript, errors):
    assert character_errors(*normalize_pair(reference, transcript, lang)) == errors


@pytest.mark.parametrize("code", ["zh", "zh-TW", "ja", "ja_JP", "ko", "ko-KR"])
def test_the_headline_counts_characters(code):
    headlines = [PROTOCOLS[name].headline_for(get_language(code)) for name in ("default", "cv3")]
    assert headlines == ["cer_corpus", "cer_macro"]
