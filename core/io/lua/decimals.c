/* Lua has no exact fractions, so a decimal is an object with arithmetic of its own. */
#include "io/lua/script.h"

#include "base/host.h"
#include "data/values/floats.h"
#include "data/values/format.h"
#include "data/values/parse.h"

#include <math.h>

/* A quotient gets this many places more than its dividend. To fit, a result may lose only those past KEPT_PLACES. */
enum { QUOTIENT_PLACES = 20, KEPT_PLACES = 18 };

/* Their addresses are keys in the registry. */
static const char metatable_key, living_key;

/* Lua aligns an object to 8 bytes, which is too little for an int128. */
static struct decimal *aligned(void *object)
{
    return (struct decimal *)((char *)object + (-(uintptr_t)object & (_Alignof(struct decimal) - 1)));
}

/* Equal decimals are one object, since a table tells its keys apart by identity. */
void script_push_decimal(lua_State *lua, struct decimal number)
{
    char key[sizeof number.digits + 1] = {(char)number.scale};
    memcpy(key + 1, &number.digits, sizeof number.digits);
    lua_rawgetp(lua, LUA_REGISTRYINDEX, &living_key);
    lua_pushlstring(lua, key, sizeof key);
    lua_pushvalue(lua, -1);
    if (lua_rawget(lua, -3) == LUA_TNIL) {
        lua_pop(lua, 1);
        *aligned(lua_newuserdatauv(lua, sizeof number + 8, 0)) = number;
        lua_rawgetp(lua, LUA_REGISTRYINDEX, &metatable_key);
        lua_setmetatable(lua, -2);
        lua_pushvalue(lua, -2);
        lua_pushvalue(lua, -2);
        lua_rawset(lua, -5);
    }
    lua_replace(lua, -3);
    lua_pop(lua, 1);
}

/* A script meets no other kind of userdata. */
const struct decimal *script_decimal(lua_State *lua, int index)
{
    void *object = lua_touserdata(lua, index);
    return object ? aligned(object) : NULL;
}

bool script_as_decimal(lua_State *lua, int index, struct decimal *number)
{
    const struct decimal *own = script_decimal(lua, index);
    if (own || lua_isinteger(lua, index)) {
        *number = own ? *own : (struct decimal){lua_tointeger(lua, index), 0};
        return true;
    }
    double real = lua_type(lua, index) == LUA_TNUMBER ? lua_tonumber(lua, index) : NAN;
    if (!(fabs(real) < (double)power_of_ten(FLOAT_DIGITS)))
        return false;
    struct float_digits shortest = real == 0 ? (struct float_digits){0} : float_to_digits(fabs(real));
    number->scale = (unsigned)MAX(-shortest.exponent, 0);
    return shortest.digits < power_of_ten(FLOAT_DIGITS) && number->scale <= WEIR_MAX_PRECISION &&
           decimal_from_float(real, DECIMAL_TYPE(WEIR_MAX_PRECISION, number->scale), &number->digits);
}

char *script_format_decimal(char *room, struct decimal number)
{
    return value_format(room, DECIMAL_TYPE(WEIR_MAX_PRECISION, number.scale),
                        &(struct value){.integer = number.digits});
}

static struct decimal operand(lua_State *lua, int index)
{
    struct decimal number = {0};
    if (script_as_decimal(lua, index, &number))
        return number;
    if (lua_type(lua, index) == LUA_TNUMBER)
        luaL_error(lua, "the float %f is not exact; use round(x, places) on it, or tonumber(x) on the decimal",
                   lua_tonumber(lua, index));
    luaL_error(lua, "a decimal needs a number here, not %s", lua_isnil(lua, index) ? "nil" : luaL_typename(lua, index));
    return number;
}

typedef bool operation(struct decimal left, struct decimal right, struct weir_type type, int128 *result);

static struct decimal compute(lua_State *lua, operation *operate, struct decimal left, struct decimal right,
                              unsigned scale)
{
    struct decimal result = {.scale = MIN(scale, WEIR_MAX_PRECISION)};
    for (; !operate(left, right, DECIMAL_TYPE(WEIR_MAX_PRECISION, result.scale), &result.digits); result.scale--)
        if (result.scale <= KEPT_PLACES)
            luaL_error(lua, "the result has more than %d digits", WEIR_MAX_PRECISION);
    return result;
}

static int add_signed(lua_State *lua, int sign)
{
    struct decimal left = operand(lua, 1), right = operand(lua, 2);
    right.digits *= sign;
    script_push_decimal(lua, compute(lua, decimal_add, left, right, MAX(left.scale, right.scale)));
    return 1;
}

static int add(lua_State *lua)
{
    return add_signed(lua, 1);
}

static int subtract(lua_State *lua)
{
    return add_signed(lua, -1);
}

static int multiply(lua_State *lua)
{
    struct decimal left = operand(lua, 1), right = operand(lua, 2);
    script_push_decimal(lua, compute(lua, decimal_multiply, left, right, left.scale + right.scale));
    return 1;
}

static int divide(lua_State *lua)
{
    struct decimal left = operand(lua, 1), right = operand(lua, 2);
    if (!right.digits)
        return luaL_error(lua, "division by zero");
    struct decimal quotient = compute(lua, decimal_divide, left, right, left.scale + QUOTIENT_PLACES);
    for (; quotient.scale > left.scale && quotient.digits % 10 == 0; quotient.scale--)
        quotient.digits /= 10;
    script_push_decimal(lua, quotient);
    return 1;
}

static int negate(lua_State *lua)
{
    struct decimal number = operand(lua, 1);
    script_push_decimal(lua, (struct decimal){-number.digits, number.scale});
    return 1;
}

static int is_equal(lua_State *lua)
{
    lua_pushboolean(lua, decimal_compare(operand(lua, 1), operand(lua, 2)) == 0);
    return 1;
}

static int is_less(lua_State *lua)
{
    lua_pushboolean(lua, decimal_compare(operand(lua, 1), operand(lua, 2)) < 0);
    return 1;
}

static int is_at_most(lua_State *lua)
{
    lua_pushboolean(lua, decimal_compare(operand(lua, 1), operand(lua, 2)) <= 0);
    return 1;
}

static int to_text(lua_State *lua)
{
    char room[FORMAT_ROOM];
    lua_pushlstring(lua, room, (size_t)(script_format_decimal(room, operand(lua, 1)) - room));
    return 1;
}

static int join(lua_State *lua)
{
    for (int index = 1; index <= 2; index++)
        if (script_decimal(lua, index))
            luaL_tolstring(lua, index, NULL);
        else
            lua_pushvalue(lua, index);
    lua_concat(lua, 2);
    return 1;
}

/* decimal("19.99") or decimal(5) */
static int make_decimal(lua_State *lua)
{
    if (lua_type(lua, 1) != LUA_TSTRING) {
        script_push_decimal(lua, operand(lua, 1));
        return 1;
    }
    struct span text = span_trim((struct span){lua_tostring(lua, 1), lua_rawlen(lua, 1)});
    const char *point = memchr(text.bytes, '.', text.length);
    unsigned scale = point ? (unsigned)MIN(strspn(point + 1, "0123456789"), WEIR_MAX_PRECISION) : 0;
    struct weir_error error;
    struct value value;
    if (!value_parse(DECIMAL_TYPE(WEIR_MAX_PRECISION, scale), text, &(struct text_style){.decimal_mark = '.'}, &value,
                     &error))
        return luaL_error(lua, "%s", error.message);
    if (!value.is_null)
        script_push_decimal(lua, (struct decimal){value.integer, scale});
    return !value.is_null;
}

/* round(x, places) */
static int round_to_decimal(lua_State *lua)
{
    lua_Integer places = luaL_optinteger(lua, 2, 0);
    luaL_argcheck(lua, places >= 0 && places <= WEIR_MAX_PRECISION, 2, "from 0 to 38 places");
    struct weir_type type = DECIMAL_TYPE(WEIR_MAX_PRECISION, places);
    struct decimal result = {.scale = type.scale};
    bool is_float = lua_type(lua, 1) == LUA_TNUMBER && !lua_isinteger(lua, 1);
    if (is_float ? !decimal_from_float(lua_tonumber(lua, 1), type, &result.digits)
                 : !decimal_rescale(operand(lua, 1), type, &result.digits))
        return luaL_error(lua, "%s does not fit a decimal", luaL_tolstring(lua, 1, NULL));
    script_push_decimal(lua, result);
    return 1;
}

void script_open_decimals(lua_State *lua)
{
    static const luaL_Reg methods[] = {{"__add", add},          {"__sub", subtract},   {"__mul", multiply},
                                       {"__div", divide},       {"__unm", negate},     {"__eq", is_equal},
                                       {"__lt", is_less},       {"__le", is_at_most},  {"__concat", join},
                                       {"__tostring", to_text}, {"__metatable", NULL}, {0}};
    luaL_newlib(lua, methods);
    lua_pushliteral(lua, "decimal");
    lua_setfield(lua, -2, "__name");
    lua_rawsetp(lua, LUA_REGISTRYINDEX, &metatable_key);
    lua_newtable(lua);
    lua_newtable(lua);
    lua_pushliteral(lua, "v");
    lua_setfield(lua, -2, "__mode");
    lua_setmetatable(lua, -2);
    lua_rawsetp(lua, LUA_REGISTRYINDEX, &living_key);
    lua_register(lua, "decimal", make_decimal);
    lua_register(lua, "round", round_to_decimal);
}
