// The one device, and its one memory. A device's description is the device itself.
#include <stdlib.h>

#include "plugin/plugin.h"

typedef struct memory_note {
  const void *key;
  void *data;
  void (*destroy)(void *data);
  struct memory_note *next;
} memory_note;

static void *find_note(PJRT_Memory *memory, const void *key) {
  pthread_mutex_lock(&memory->client->lock);
  const memory_note *note = memory->notes;
  while (note && note->key != key) note = note->next;
  pthread_mutex_unlock(&memory->client->lock);
  return note ? note->data : NULL;
}

// A newer note hides an older one with the same key.
static void add_note(PJRT_Memory *memory, const void *key, void *data, void (*destroy)(void *)) {
  memory_note *note = malloc(sizeof *note);
  if (!note) return;
  pthread_mutex_lock(&memory->client->lock);
  *note = (memory_note){key, data, destroy, memory->notes};
  memory->notes = note;
  pthread_mutex_unlock(&memory->client->lock);
}

void device_set_up(PJRT_Client *client) {
  static const PJRT_Memory_FunctionTable functions = {sizeof functions, NULL, sizeof(PJRT_Memory),
                                                      find_note, add_note};
  client->device = (PJRT_Device){client};
  client->memory = (PJRT_Memory){&functions, client, NULL};
  client->devices[0] = &client->device;
  client->memories[0] = &client->memory;
}

void device_tear_down(PJRT_Client *client) {
  for (memory_note *note = client->memory.notes, *next; note; note = next) {
    next = note->next;
    if (note->destroy) note->destroy(note->data);
    free(note);
  }
}

ANSWER(DeviceDescription_Id, args->id = 0)
ANSWER(DeviceDescription_ProcessIndex, args->process_index = 0)
ANSWER(DeviceDescription_Attributes, args->attributes = NULL, args->num_attributes = 0)
ANSWER(DeviceDescription_Kind, SET_TEXT(device_kind, "hlorun"))
ANSWER(DeviceDescription_DebugString, SET_TEXT(debug_string, "hlorun:0"))
ANSWER(DeviceDescription_ToString, SET_TEXT(to_string, "HlorunDevice(id=0)"))
ANSWER(Device_GetDescription, args->device_description = (PJRT_DeviceDescription *)args->device)
ANSWER(Device_GetAttributes, args->attributes = NULL, args->num_attributes = 0,
       args->device_attributes = NULL, args->attributes_deleter = keep_forever)
ANSWER(Device_IsAddressable, args->is_addressable = true)
ANSWER(Device_LocalHardwareId, args->local_hardware_id = 0)
ANSWER(Device_AddressableMemories, args->memories = args->device->client->memories,
       args->num_memories = 1)
ANSWER(Device_DefaultMemory, args->memory = &args->device->client->memory)
ANSWER(Memory_Id, args->id = 0)
ANSWER(Memory_Kind, SET_TEXT(kind, PLUGIN_MEMORY_KIND))
ANSWER(Memory_Kind_Id, args->kind_id = 0)
ANSWER(Memory_DebugString, SET_TEXT(debug_string, "hlorun:0:memory"))
ANSWER(Memory_ToString, SET_TEXT(to_string, "HlorunMemory(id=0, kind=" PLUGIN_MEMORY_KIND ")"))
ANSWER(Memory_AddressableByDevices, args->devices = args->memory->client->devices,
       args->num_devices = 1)

void device_fill_slots(PJRT_Api *api) {
  FILL_SLOT(DeviceDescription_Id);
  FILL_SLOT(DeviceDescription_ProcessIndex);
  FILL_SLOT(DeviceDescription_Attributes);
  FILL_SLOT(DeviceDescription_Kind);
  FILL_SLOT(DeviceDescription_DebugString);
  FILL_SLOT(DeviceDescription_ToString);
  FILL_SLOT(Device_GetDescription);
  FILL_SLOT(Device_GetAttributes);
  FILL_SLOT(Device_IsAddressable);
  FILL_SLOT(Device_LocalHardwareId);
  FILL_SLOT(Device_AddressableMemories);
  FILL_SLOT(Device_DefaultMemory);
  FILL_SLOT(Memory_Id);
  FILL_SLOT(Memory_Kind);
  FILL_SLOT(Memory_Kind_Id);
  FILL_SLOT(Memory_DebugString);
  FILL_SLOT(Memory_ToString);
  FILL_SLOT(Memory_AddressableByDevices);
}
