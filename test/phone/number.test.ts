import fc from "fast-check";
import { getCountries, getExampleNumber, parsePhoneNumberFromString } from "libphonenumber-js/min";
import examples from "libphonenumber-js/mobile/examples";
import { expect, test } from "vitest";
import { isHidden, normalizeNumber } from "../../src/phone/number.js";
import { NumberList } from "../../src/phone/number-list.js";

test.each([
  "+79161234567",
  "8 (916) 123-45-67",
  "79161234567",
  "89161234567",
  "9161234567",
  "+7 916 123 45 67",
  "+7\u00a0916\u00a0123\u201145\u201167",
  "\u202a+7 916 123-45-67\u202c",
  "(+7) 916.123.45.67",
  "0079161234567",
  "+7 916 123-45-67 доб. 12",
  "tel:+7-916-123-45-67;ext=5",
  "sip:89161234567@10.0.0.1:5060",
  "SIP:%2B79161234567@pbx.example.com;user=phone",
  '"Sales" <sip:+79161234567@pbx.example.com>',
])("%s is one client in Russia", (spelling) => {
  expect(normalizeNumber(spelling, "RU")).toBe("+79161234567");
});

test.each([
  "101",
  "*97",
  "sip:anna@pbx.example.com",
  "sip:101@pbx.example.com",
  "client:anna",
  "user1234567",
])("%s is no phone number, and is kept", (text) => expect(normalizeNumber(text, "RU")).toBe(text));

test("with no country a national number is never guessed", () => {
  expect(normalizeNumber("8 (916) 123-45-67")).toBe("8 (916) 123-45-67");
  expect(normalizeNumber("79161234567")).toBe("79161234567");
  expect(normalizeNumber("+44 (0)20 7946 0000")).toBe("+442079460000");
});

test("a foreign number that lost its plus is still foreign", () => {
  expect(normalizeNumber("442079460000", "RU")).toBe("+442079460000");
  expect(normalizeNumber("79161234567", "US")).toBe("+79161234567");
});

test("every country's national spelling, with or without a trunk prefix, gives its E.164", () => {
  for (const country of getCountries()) {
    const example = getExampleNumber(country, examples);
    if (!example || example.nationalNumber.length < 7) continue;
    const national = example.formatNational();
    expect(normalizeNumber(national, country), country).toBe(example.number);
    const withTrunk = `+${example.countryCallingCode}${national.replace(/\D/g, "")}`;
    expect(normalizeNumber(withTrunk), country).toBe(parsePhoneNumberFromString(withTrunk)?.number);
  }
});

test("normalizing twice changes nothing", () => {
  fc.assert(
    fc.property(fc.stringMatching(/^\+?[78]?[ (]{0,2}9\d\d[ )]{0,2}\d{4,9}$/), (text) => {
      const number = normalizeNumber(text, "RU");
      expect(normalizeNumber(number, "RU")).toBe(number);
    }),
    { seed: 1, numRuns: 500 },
  );
});

test.each(["anonymous", "Anonymous", "sip:anonymous@anonymous.invalid", "Restricted"])(
  "%s is hidden",
  (text) => expect(isHidden(text)).toBe(true),
);

test("a list matches numbers, extensions and prefixes in any spelling", () => {
  const list = new NumberList(["8 916 000-00-01", "101", "+7 800 *"], "RU");
  expect(
    ["+79160000001", 79160000001, "101", "8 (800) 555-35-35"].filter((party) => !list.has(party)),
  ).toEqual([]);
  expect(
    ["+79160000002", "1010", "+79168000000", undefined, {}].filter((party) => list.has(party)),
  ).toEqual([]);
});

test.each([undefined, "RU", "KZ", "US", "DE"] as const)(
  "an unassigned number matches nationally, with country %s",
  (country) => {
    const list = new NumberList(["+70000000000"], country);
    const spellings = [
      "8 (000) 000-00-00",
      "80000000000",
      "70000000000",
      "+7 000 000 00 00",
      "sip:70000000000@10.0.0.1",
    ];
    expect(spellings.filter((spelling) => !list.has(spelling))).toEqual([]);
  },
);

test.each([1, 5000])("a list of %i numbers has its last in any spelling, and no other", (size) => {
  const others = Array.from({ length: size - 1 }, (_, index) => `+7998${1_000_000 + index}`);
  const list = new NumberList([...others, "+79161234567"], "RU");
  const parties = ["8 (916) 123-45-67", "79161234567", "+79171234567", "34567", "anonymous"];
  expect(parties.filter((party) => list.has(party))).toEqual(parties.slice(0, 2));
});
