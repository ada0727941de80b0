// Shardy's attributes. The graph does not interpret them, so they become their MLIR text.
#include "read/bytecode/reader.h"

typedef struct {
  const char *mnemonic;
  // The text. What is between ( and ) is left out if the last thing read in it was empty. These
  // stand for what is read, in order:
  //   %i an integer   %s a string   %m a mesh or its name   %o an optional attribute
  //   %I, %A, %F a list of integers, attributes or factors   %f factors without commas
  //   %? the mark of an open dimension   %p a priority   %c the mark of a custom rule
  //   %- the sizes of factors, which %z shows later
  const char *pattern;
} shardy_form;

static const shardy_form forms[] = {
    [0] = {"manual_axes", "{%A}"},
    [1] = {NULL, "%s=%i"},
    [2] = {"mesh", "<[%A](, device_ids=[%I])>"},
    [3] = {NULL, "%(%i%)%i"},
    [4] = {NULL, "%s(:%o)"},
    [5] = {NULL, "{%A%?}%p"},
    [6] = {"sharding", "<%m, [%A](, replicated={%A})>"},
    [7] = {"sharding_per_value", "<[%A]>"},
    [8] = {NULL, "%f"},
    [9] = {NULL, "[%A]"},
    [10] = {"op_sharding_rule",
            "<%-%(%A%)->%(%A%)( {%z})( reduction={%F})( need_replication={%F})"
            "( permutation={%F})( blocked_propagation={%F})%c>"},
    [11] = {"axis_ref_list", "{%A}"},
    [12] = {"list_of_axis_ref_lists", "[%A]"},
    [13] = {NULL, "{%A}: %i->%i"},
    [14] = {"all_to_all_param_list", "[%A]"},
    [15] = {"sharding", "<%m, [%A](, replicated={%A})(, unreduced={%A})>"},
    [16] = {"sharding_per_value", "<[%A]>"},
};

typedef struct {
  bytecode_reader *r;
  byte_reader *in;
  text_buffer text;
  byte_reader factor_sizes;
  bool was_empty;  // the last list or optional attribute
} speller;

static void spell_string(text_buffer *out, span text) {
  text_append(out, "\"");
  for (size_t i = 0; i < text.length; i++) {
    unsigned char c = (unsigned char)text.start[i];
    text_printf(out, c < ' ' || c > '~' || c == '"' || c == '\\' ? "\\%02X" : "%c", c);
  }
  text_append(out, "\"");
}

// Within another attribute, one of Shardy's has no prefix. Its `mnemonic` holds that spelling.
static bool spell_part(speller *s, const ir_attr *part) {
  CHECK(part);
  if (!part->text) return bc_fail_damaged(s->r, "a sharding");
  if (part->kind == IR_ATTR_OPAQUE) {
    text_append(&s->text, part->mnemonic ? part->mnemonic : part->text);
    return true;
  }
  if (part->kind == IR_ATTR_SYMBOL) text_append(&s->text, "@");
  size_t plain = strspn(part->text, "abcdefghijklmnopqrstuvwxyz_0123456789");
  if (part->kind == IR_ATTR_SYMBOL && plain == part->length && part->text[0] > '9') {
    text_append(&s->text, part->text);
  } else {
    spell_string(&s->text, (span){part->text, part->length});
  }
  return true;
}

static void spell_factor(text_buffer *out, int64_t index) {
  enum { LAST_LETTER = 'z' - 'i' };
  if (index >= 0 && index <= LAST_LETTER) {
    text_printf(out, "%c", (int)('i' + index));
  } else {
    text_printf(out, "z_%llu", (unsigned long long)index - LAST_LETTER);
  }
}

static bool spell_list(speller *s, byte_reader *in, char letter) {
  int count = bc_read_count(in);
  for (int i = 0; i < count; i++) {
    if (i > 0 && letter != 'f') text_append(&s->text, ", ");
    switch (letter) {
      case 'A': CHECK(spell_part(s, bc_read_attribute(s->r, in))); break;
      case 'I': text_printf(&s->text, "%lld", (long long)bc_read_signed_varint(in)); break;
      case 'z':
        spell_factor(&s->text, i);
        text_printf(&s->text, "=%lld", (long long)bc_read_signed_varint(in));
        break;
      default: spell_factor(&s->text, bc_read_signed_varint(in));
    }
  }
  s->was_empty = count == 0;
  return true;
}

static bool spell_field(speller *s, char letter) {
  const ir_attr *part = NULL;
  bool has_priority = false;
  switch (letter) {
    case 'i': text_printf(&s->text, "%lld", (long long)bc_read_signed_varint(s->in)); return true;
    case 's': spell_string(&s->text, bc_read_string(&s->r->file, s->in)); return true;
    case 'I':
    case 'A':
    case 'F':
    case 'f': return spell_list(s, s->in, letter);
    case '-':
      s->factor_sizes = *s->in;
      for (int left = bc_read_count(s->in); left > 0; left--) bc_read_varint(s->in);
      return true;
    case 'z': return spell_list(s, &s->factor_sizes, letter);
    case 'c': text_append(&s->text, bytes_read_byte(s->in) ? ", custom" : ""); return true;
    case 'm':
      part = bc_read_attribute(s->r, s->in);
      if (part && part->kind == IR_ATTR_OPAQUE) text_append(&s->text, "mesh");
      return spell_part(s, part);
    case 'o':
      CHECK(bc_read_optional_attribute(s->r, s->in, &part));
      s->was_empty = !part;
      return !part || spell_part(s, part);
    case '?':
      if (bytes_read_byte(s->in) == 0) text_append(&s->text, s->was_empty ? "?" : ", ?");
      return true;
    case 'p': {
      unsigned long long priority = bc_read_flagged_varint(s->in, &has_priority);
      if (has_priority) text_printf(&s->text, "p%llu", priority);
      return true;
    }
    default: text_append_bytes(&s->text, &letter, 1); return true;
  }
}

static bool spell_pattern(speller *s, const char *pattern) {
  size_t group_start = 0;
  for (; *pattern; pattern++) {
    if (*pattern == '%') {
      CHECK(spell_field(s, *++pattern));
    } else if (*pattern == '(') {
      group_start = s->text.size;
    } else if (*pattern != ')') {
      text_append_bytes(&s->text, pattern, 1);
    } else if (s->was_empty) {
      s->text.size = group_start;
    }
  }
  return true;
}

static bool spell(speller *s, const shardy_form *form, ir_attr *out) {
  bool is_wrapped = form->mnemonic && form->pattern[0] != '<';
  text_append(&s->text, "");  // an empty list spells nothing, and needs an address all the same
  if (form->mnemonic) text_printf(&s->text, is_wrapped ? "#sdy<%s" : "#sdy.%s", form->mnemonic);
  size_t body_start = s->text.size;
  CHECK(spell_pattern(s, form->pattern) && bc_check_intact(s->r, s->in, "a sharding"));
  size_t body_length = s->text.size - body_start;
  if (is_wrapped) text_append(&s->text, ">");
  if (s->text.failed) return ir_fail_no_memory(&s->r->m.b);
  CHECK(bc_set_text(s->r, IR_ATTR_OPAQUE, (span){s->text.data + body_start, body_length}, out));
  out->mnemonic = out->text;
  return bc_set_text(s->r, IR_ATTR_OPAQUE, (span){s->text.data, s->text.size}, out);
}

bool bc_decode_shardy_attribute(bytecode_reader *r, byte_reader *in, ir_attr *out) {
  uint64_t code = bc_read_varint(in);
  if (code >= COUNT_OF(forms) || !forms[code].pattern)
    return bc_fail_unknown(r, "attribute %llu of sdy", (unsigned long long)code);
  speller s = {.r = r, .in = in, .text = {.allocator = r->m.scratch.memory.allocator}};
  bool spelled = spell(&s, &forms[code], out);
  text_free(&s.text);
  return spelled;
}
