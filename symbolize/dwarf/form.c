#include "symbolize/dwarf/form.h"

#include <dwarf.h>

enum { LAYOUT_ADDR = LAYOUT_UNKNOWN + 1, LAYOUT_OFFSET };

static const struct form standard_forms[] = {
    [DW_FORM_addr] = {VALUE_ADDR, LAYOUT_ADDR},
    [DW_FORM_addrx] = {VALUE_ADDRX, LAYOUT_ULEB},
    [DW_FORM_addrx1] = {VALUE_ADDRX, 1},
    [DW_FORM_addrx2] = {VALUE_ADDRX, 2},
    [DW_FORM_addrx3] = {VALUE_ADDRX, 3},
    [DW_FORM_addrx4] = {VALUE_ADDRX, 4},
    [DW_FORM_data1] = {VALUE_NUMBER, 1},
    [DW_FORM_data2] = {VALUE_NUMBER, 2},
    [DW_FORM_data4] = {VALUE_NUMBER, 4},
    [DW_FORM_data8] = {VALUE_NUMBER, 8},
    [DW_FORM_data16] = {VALUE_OTHER, 16},
    [DW_FORM_udata] = {VALUE_NUMBER, LAYOUT_ULEB},
    [DW_FORM_sdata] = {VALUE_NUMBER, LAYOUT_SLEB},
    [DW_FORM_implicit_const] = {VALUE_IMPLICIT, 0},
    [DW_FORM_flag] = {VALUE_NUMBER, 1},
    [DW_FORM_flag_present] = {VALUE_OTHER, 0},
    [DW_FORM_sec_offset] = {VALUE_NUMBER, LAYOUT_OFFSET},
    [DW_FORM_loclistx] = {VALUE_OTHER, LAYOUT_ULEB},
    [DW_FORM_rnglistx] = {VALUE_RNGLISTX, LAYOUT_ULEB},
    [DW_FORM_block] = {VALUE_OTHER, LAYOUT_BLOCK},
    [DW_FORM_exprloc] = {VALUE_OTHER, LAYOUT_BLOCK},
    [DW_FORM_block1] = {VALUE_OTHER, LAYOUT_BLOCK1},
    [DW_FORM_block2] = {VALUE_OTHER, LAYOUT_BLOCK2},
    [DW_FORM_block4] = {VALUE_OTHER, LAYOUT_BLOCK4},
    [DW_FORM_string] = {VALUE_STRING, LAYOUT_STRING},
    [DW_FORM_strp] = {VALUE_STRP, LAYOUT_OFFSET},
    [DW_FORM_line_strp] = {VALUE_LINE_STRP, LAYOUT_OFFSET},
    [DW_FORM_strp_sup] = {VALUE_STRP_SUP, LAYOUT_OFFSET},
    [DW_FORM_strx] = {VALUE_STRX, LAYOUT_ULEB},
    [DW_FORM_strx1] = {VALUE_STRX, 1},
    [DW_FORM_strx2] = {VALUE_STRX, 2},
    [DW_FORM_strx3] = {VALUE_STRX, 3},
    [DW_FORM_strx4] = {VALUE_STRX, 4},
    [DW_FORM_ref1] = {VALUE_REF, 1},
    [DW_FORM_ref2] = {VALUE_REF, 2},
    [DW_FORM_ref4] = {VALUE_REF, 4},
    [DW_FORM_ref8] = {VALUE_REF, 8},
    [DW_FORM_ref_udata] = {VALUE_REF, LAYOUT_ULEB},
    [DW_FORM_ref_addr] = {VALUE_REF_ADDR, LAYOUT_OFFSET},
    [DW_FORM_ref_sup4] = {VALUE_REF_SUP, 4},
    [DW_FORM_ref_sup8] = {VALUE_REF_SUP, 8},
    [DW_FORM_ref_sig8] = {VALUE_OTHER, 8},
    [DW_FORM_indirect] = {VALUE_OTHER, LAYOUT_INDIRECT},
};

static struct form look_up(uint64_t dw_form) {
  if (dw_form < COUNT_OF(standard_forms) && standard_forms[dw_form].class != VALUE_ABSENT)
    return standard_forms[dw_form];
  switch (dw_form) {
  case DW_FORM_GNU_addr_index:
    return standard_forms[DW_FORM_addrx];
  case DW_FORM_GNU_str_index:
    return standard_forms[DW_FORM_strx];
  case DW_FORM_GNU_strp_alt:
    return standard_forms[DW_FORM_strp_sup];
  case DW_FORM_GNU_ref_alt:
    return (struct form){VALUE_REF_SUP, LAYOUT_OFFSET};
  default:
    return (struct form){VALUE_OTHER, LAYOUT_UNKNOWN};
  }
}

struct form form_describe(uint64_t dw_form, struct dwarf_encoding encoding) {
  struct form form = look_up(dw_form);
  if (form.layout == LAYOUT_ADDR || (dw_form == DW_FORM_ref_addr && encoding.version == 2))
    form.layout = encoding.addr_size;
  else if (form.layout == LAYOUT_OFFSET)
    form.layout = encoding.offset_size;
  return form;
}

struct value form_read_any(struct cursor *c, struct form form, struct dwarf_encoding encoding) {
  while (form.layout == LAYOUT_INDIRECT)
    form = form_describe(cursor_uleb(c), encoding);
  struct value value = {.class = form.class};
  switch (form.layout) {
  case LAYOUT_ULEB:
    value.number = cursor_uleb(c);
    break;
  case LAYOUT_SLEB:
    value.number = (uint64_t)cursor_sleb(c);
    break;
  case LAYOUT_STRING:
    value.number = c->pos;
    cursor_string(c);
    break;
  case LAYOUT_BLOCK:
    cursor_take(c, cursor_uleb(c));
    break;
  case LAYOUT_BLOCK1:
    cursor_take(c, cursor_u8(c));
    break;
  case LAYOUT_BLOCK2:
    cursor_take(c, cursor_u16(c));
    break;
  case LAYOUT_BLOCK4:
    cursor_take(c, cursor_u32(c));
    break;
  case LAYOUT_MAX_FIXED:
    cursor_take(c, LAYOUT_MAX_FIXED);
    break;
  case LAYOUT_UNKNOWN:
    c->failed = true;
    break;
  default:
    value.number = cursor_uint(c, form.layout);
  }
  return value;
}
