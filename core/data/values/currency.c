/* The sign or code of a currency, before or after an amount. */
#include "data/values/parse.h"

#include <string.h>

/* ISO 4217's codes, less those that are also words or units, such as ALL and KGS. */
static const char codes[] = "AED AFN AMD ANG AOA ARS AUD AWG AZN BAM BBD BDT BGN BHD BIF BMD BND BOB BRL BSD BTN BWP "
                            "BYN BZD CAD CDF CHF CLP CNY COP CRC CVE CZK DJF DKK DOP DZD EGP ERN ETB EUR FJD GBP GEL "
                            "GHS GMD GNF GTQ GYD HKD HNL HRK HTG HUF IDR ILS INR IQD IRR ISK JMD JOD JPY KES KHR KMF "
                            "KRW KWD KYD KZT LAK LBP LKR LRD LYD MAD MDL MGA MKD MMK MNT MOP MUR MVR MWK MXN MYR MZN "
                            "NAD NGN NIO NOK NPR NZD OMR PAB PEN PGK PHP PKR PLN PYG QAR RMB RON RSD RUB RWF SAR SCR "
                            "SDG SEK SGD SRD SYP THB TJS TMT TND TRY TTD TWD TZS UAH UGX USD UYU UZS VES VND XAF XCD "
                            "XOF XPF YER ZAR ZMW ";

/* Where one ends or begins another, the longer comes first. */
static const struct {
    const char *sign, *means;
} signs[] = {{"US$", "USD"}, {"CA$", "CAD"}, {"AU$", "AUD"}, {"NZ$", "NZD"},  {"HK$", "HKD"}, {"MX$", "MXN"},
             {"NT$", "TWD"}, {"R$", "BRL"},  {"C$", "C$"},   {"A$", "AUD"},   {"S$", "SGD"},  {"$", "$"},
             {"€", "EUR"},   {"£", "GBP"},   {"¥", "¥"},     {"￥", "¥"},     {"円", "JPY"},  {"元", "CNY"},
             {"₹", "INR"},   {"₩", "KRW"},   {"₽", "RUB"}, {"₺", "TRY"},    {"₪", "ILS"},   {"₫", "VND"},
             {"₴", "UAH"},   {"₦", "NGN"},   {"₱", "PHP"},   {"฿", "THB"},    {"₸", "KZT"},   {"₡", "CRC"},
             {"zł", "PLN"},  {"Kč", "CZK"},  {"lei", "RON"}, {"SFr.", "CHF"}, {"Fr.", "CHF"}, {"kr.", "kr"},
             {"kr", "kr"},   {"Rs.", "Rs"},  {"Rs", "Rs"},   {"Rp", "IDR"}};

enum { CODE_LENGTH = 3 };

/* Takes `name` off either end. */
static bool take_name(struct span *text, const char *name, size_t length)
{
    if (text->length <= length)
        return false;
    bool leads = memcmp(text->bytes, name, length) == 0;
    if (!leads && memcmp(text->bytes + text->length - length, name, length) != 0)
        return false;
    *text = span_trim((struct span){text->bytes + (leads ? length : 0), text->length - length});
    return true;
}

static uint64_t currency_number(const char *name, size_t length)
{
    uint64_t number = 0;
    memcpy(&number, name, length);
    return number;
}

static bool is_capital(char character)
{
    return character >= 'A' && character <= 'Z';
}

uint64_t take_currency(struct span *text)
{
    if (text->length == 0)
        return 0;
    char first = text->bytes[0], last = text->bytes[text->length - 1];
    if (is_digit(last) && (is_digit(first) || first == '-'))
        return 0;
    for (const char *code = codes; *code && (is_capital(first) || is_capital(last)); code += CODE_LENGTH + 1)
        if (take_name(text, code, CODE_LENGTH))
            return currency_number(code, CODE_LENGTH);
    WEIR_EACH (known, signs, WEIR_COUNT(signs))
        if (take_name(text, known->sign, strlen(known->sign)))
            return currency_number(known->means, strlen(known->means));
    return 0;
}
