// A virtual pointer and keyboard in GNOME Shell, for deskhand.

// biome-ignore lint/correctness/noUnusedVariables: the folder's scripts are joined into one.
class Seat {
  /** @param {Modules} modules */
  constructor(modules) {
    const { Clutter } = modules;
    this.modules = modules;
    this.seat = (shell.stage.context?.get_backend() ?? Clutter.get_default_backend()).get_default_seat();
    this.pointer = this.seat.create_virtual_device(Clutter.InputDeviceType.POINTER_DEVICE);
    this.keyboard = this.seat.create_virtual_device(Clutter.InputDeviceType.KEYBOARD_DEVICE);
    this.marker = this.seat.create_virtual_device(Clutter.InputDeviceType.POINTER_DEVICE);
    /** The marker, as events name it. */
    this.markerDevice = this.mark((device) => device.get_device_name()?.startsWith("Virtual pointer"));
  }

  unplug() {
    shell.backend.disconnectObject(this);
    for (const device of [this.pointer, this.keyboard, this.marker]) device.run_dispose();
  }

  /** @returns {[number | null, boolean, boolean]} The layout in use, Caps Lock and Num Lock. */
  state() {
    const keymap = this.seat.get_keymap();
    const layout = this.modules.Keyboards.getKeyboardManager()._current?.groupIndex ?? null;
    return [layout, keymap.get_caps_lock_state(), keymap.get_num_lock_state()];
  }

  /** @param {any} event @param {Map<string, object>} held The event that releases each key and button that is down. */
  send(event, held) {
    const { Clutter, GLib } = this.modules;
    const time = GLib.get_monotonic_time();
    if (event.move) {
      this.pointer.notify_absolute_motion(time, event.move.x + 0.25, event.move.y + 0.25);
    } else if (event.wheel) {
      const direction = Clutter.ScrollDirection[event.wheel.toUpperCase()];
      this.pointer.notify_discrete_scroll(time, direction, Clutter.ScrollSource.WHEEL);
    } else {
      const [code, isDown] = event.key ?? event.button;
      if (isDown) held.set(code, { [event.key ? "key" : "button"]: [code, false] });
      else held.delete(code);
      if (event.key) this.keyboard.notify_key(time, code, Number(isDown));
      else this.pointer.notify_button(time, ["left", "middle", "right"].indexOf(code) + 1, Number(isDown));
    }
  }

  /**
   * Sends the events, and resolves once Mutter has passed them on. They go through its input thread, and all that it
   * announces of them is that another device is in use. So an event of the marker follows them.
   * @param {any[]} events @param {Map<string, object>} held
   */
  async sendAll(events, held) {
    const marker = await this.markerDevice;
    for (const event of events) this.send(event, held);
    this.scrollByNothing(this.pointer);
    await this.mark((device) => device === marker);
  }

  /** @param {(device: any) => boolean} isMarker @returns {Promise<any>} */
  mark(isMarker) {
    return new Promise((resolve) => {
      const changed = (/** @type {any} */ _, /** @type {any} */ device) => {
        // The user's own mouse may come in between.
        if (!device || !isMarker(device)) return this.scrollByNothing(this.marker);
        shell.backend.disconnectObject(this);
        resolve(device);
      };
      shell.backend.connectObject("last-device-changed", changed, this);
      this.scrollByNothing(this.marker);
    });
  }

  /** @param {any} device */
  scrollByNothing(device) {
    const { Clutter, GLib } = this.modules;
    device.notify_scroll_continuous(GLib.get_monotonic_time(), 0, 0, Clutter.ScrollSource.CONTINUOUS, 0);
  }
}
