"""Words that may stand beside an answer without being a second guess at it."""

from manyways_service.verify.text.tokens import keys


def _phrases(listed: str) -> frozenset[tuple[str, ...]]:
    return frozenset(tuple(keys(phrase)) for phrase in listed.split(","))


KINDS = frozenset(
    keys(
        "city town village state province county country nation region district capital island isle river"
        " lake sea ocean mount mountain range desert planet element metal gas bird fish animal plant tree"
        " species genus family class order phylum language people empire dynasty kingdom republic"
        " university college company corporation inc ltd band group team club fc film movie novel book"
        " song album series show season episode year century ad day month number disease syndrome disorder"
        " infection virus bacterium bacteria gland organ muscle bone cell colour sport game law theorem"
        " principle effect unit"
        " 市 省 县 国 年 月 日 号 河 山 个"
    )
)
"""What sort of thing the answer is: the Danube river."""

TITLES = frozenset(
    keys(
        "mr mrs ms miss dr doctor sir dame lord lady king queen prince princess emperor empress pope st"
        " president prime minister chancellor senator general admiral captain professor saint"
    )
)

DEGREES = frozenset(keys("acute chronic mild severe common classic typical exactly"))

FRAMING = frozenset(
    keys(
        "answer final correct right name named called known i we think believe say would am sure"
        " confident so therefore thus clearly definitely certainly most likely probably there located"
        " situated found"
        " show picture photo image look like appear 答案 是 的 在 为 叫"
    )
)

PEOPLE = frozenset(
    keys(
        "who whom whose person man woman author writer poet playwright novelist painter artist composer"
        " singer actor actress director scientist physicist chemist mathematician philosopher inventor"
        " explorer president leader player"
    )
)
"""A question with one of these asks for someone who has a given name."""

REGIONS = _phrases(
    "Afghanistan, Albania, Algeria, Angola, Argentina, Armenia, Australia, Austria, Azerbaijan,"
    " Bangladesh, Belarus, Belgium, Bolivia, Bosnia, Botswana, Brazil, Bulgaria, Cambodia, Cameroon,"
    " Canada, Chile, China, Colombia, Congo, Costa Rica, Croatia, Cuba, Cyprus, Czechia, Czech Republic,"
    " Denmark, Ecuador, Egypt, England, Estonia, Ethiopia, Finland, France, Georgia, Germany, Ghana,"
    " Greece, Guatemala, Haiti, Hungary, Iceland, India, Indonesia, Iran, Iraq, Ireland, Israel, Italy,"
    " Jamaica, Japan, Jordan, Kazakhstan, Kenya, Korea, North Korea, South Korea, Laos, Latvia, Lebanon,"
    " Libya, Lithuania, Madagascar, Malaysia, Mali, Malta, Mexico, Mongolia, Morocco, Mozambique, Myanmar,"
    " Namibia, Nepal, Netherlands, New Zealand, Nigeria, Northern Ireland, Norway, Pakistan, Panama,"
    " Paraguay, Peru, Philippines, Poland, Portugal, Qatar, Romania, Russia, Rwanda, Saudi Arabia,"
    " Scotland, Senegal, Serbia, Singapore, Slovakia, Slovenia, Somalia, South Africa, Spain, Sri Lanka,"
    " Sudan, Sweden, Switzerland, Syria, Taiwan, Tanzania, Thailand, Tunisia, Turkey, Uganda, Ukraine,"
    " United Arab Emirates, UAE, United Kingdom, UK, United States, US, USA, Uruguay, Uzbekistan,"
    " Venezuela, Vietnam, Wales, Yemen, Zambia, Zimbabwe, Alabama, Alaska, Arizona, Arkansas, California,"
    " Colorado, Connecticut, DC, Delaware, Florida, Hawaii, Idaho, Illinois, Indiana, Iowa, Kansas,"
    " Kentucky, Louisiana, Maine, Maryland, Massachusetts, Michigan, Minnesota, Mississippi, Missouri,"
    " Montana, Nebraska, Nevada, New Hampshire, New Jersey, New Mexico, New York, North Carolina, North"
    " Dakota, Ohio, Oklahoma, Oregon, Pennsylvania, Rhode Island, South Carolina, South Dakota, Tennessee,"
    " Texas, Utah, Vermont, Virginia, Washington, West Virginia, Wisconsin, Wyoming, Alberta, British"
    " Columbia, Manitoba, Nova Scotia, Ontario, Quebec, New South Wales, Queensland, Australian Capital"
    " Territory, ACT"
)
"""Countries and states, which say where a place is: Paris, France."""
