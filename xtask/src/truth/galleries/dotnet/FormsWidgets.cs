using System;
using System.Collections.Generic;
using System.Drawing;
using System.Globalization;
using System.Linq;
using System.Windows.Forms;
using Part = Part<System.Windows.Forms.Control>;

namespace Forms;

/// <summary>A control is given the role that it takes from oleacc on Windows.</summary>
internal static class Widgets
{
    public static Part Field(Spec spec)
    {
        var box = new TextBox { ReadOnly = spec.ReadOnly, MaxLength = spec.MaxLength ?? 0, UseSystemPasswordChar = spec.Kind == "password" };
        if (spec.Kind == "lines")
        {
            (box.Multiline, box.AcceptsReturn, box.Height, box.ScrollBars) = (true, true, Gallery.EditorHeight, ScrollBars.Vertical);
        }
        box.Text = spec.State.Text.ReplaceLineEndings("\r\n");
        box.TextChanged += (_, _) =>
        {
            spec.Block();
            var caret = spec.Filter(box.Text[..box.SelectionStart]).Length;
            if (spec.Filter(box.Text) != box.Text)
            {
                (box.Text, box.SelectionStart) = (spec.Filter(box.Text), caret);
            }
        };
        return new(box, () => new { text = Gallery.Plain(box.Text) }, () => Gallery.Characters(box.Text, box.SelectionStart, box.SelectionLength));
    }

    public static Part Spinner(Spec spec)
    {
        var box = new NumericUpDown { Minimum = (decimal)spec.Minimum, Maximum = (decimal)spec.Maximum, DecimalPlaces = spec.Decimals };
        box.Value = (decimal)spec.State.Number;
        // Reading `Value` would commit what is typed.
        var number = box.Value;
        box.ValueChanged += (_, _) =>
        {
            spec.Block();
            number = Math.Round(box.Value, spec.Decimals, MidpointRounding.AwayFromZero);
        };
        return new(box, () => new { number, unfinished = !decimal.TryParse(box.Text, CultureInfo.InvariantCulture, out var shown) || shown != number });
    }

    public static Part Slider(Spec spec)
    {
        var bar = new TrackBar { Minimum = (int)spec.Minimum, Maximum = (int)spec.Maximum, Value = (int)spec.State.Number, AccessibleRole = AccessibleRole.Slider };
        return new(bar, () => new { number = bar.Value });
    }

    public static Part Tickable(Spec spec)
    {
        var look = spec.Kind == "toggle" ? Appearance.Button : Appearance.Normal;
        var box = new CheckBox { Text = spec.Name, ThreeState = spec.ThreeStates, Appearance = look };
        string[] ticks = ["off", "on", "mixed"];
        var follow = Gallery.FollowClicks(spec, tick => box.CheckState = (CheckState)Array.IndexOf(ticks, tick));
        box.CheckStateChanged += (_, _) => follow();
        return new(box, () => new { tick = ticks[(int)box.CheckState] });
    }

    public static Part Button(Spec spec)
    {
        var clicks = 0;
        var button = Containers.PushButton(spec.Name, _ =>
        {
            spec.Block();
            clicks++;
        });
        return new(button, () => new { clicks });
    }

    public static Part Radios(Spec spec)
    {
        var buttons = spec.Options.Select(option => new RadioButton { Text = option }).ToList();
        buttons[0].Checked = true;
        return new(Containers.Column(buttons), () => new { selected = buttons.Find(button => button.Checked)?.Text });
    }

    public static Part Canvas(Spec spec)
    {
        List<string> events = [];
        var area = new PictureBox { AccessibleName = spec.Name, Height = Gallery.CanvasHeight, BackColor = Color.LightGray };
        void Note(string name, MouseEventArgs click)
        {
            events.Add(Gallery.PointerEvent(name, click.Button == MouseButtons.Right, click.X, click.Y, ButtonKeys.Control, ButtonKeys.Shift));
        }
        area.MouseDown += (_, click) => Note("down", click);
        area.MouseUp += (_, click) => Note("up", click);
        return new(area, () => new { events });
    }

    public static Part Menu(Spec spec)
    {
        ToolStrip top = spec.Kind == "menu" ? new MenuStrip { Dock = DockStyle.None } : new ContextMenuStrip();
        List<string> chosen = [];
        spec.BuildMenu<ToolStripMenuItem>(
            (parent, name) =>
            {
                var item = new ToolStripMenuItem(name) { Enabled = name != "Locked" };
                (parent?.DropDownItems ?? top.Items).Add(item);
                return item;
            },
            (item, path) => item.Click += (_, _) => chosen.Add(path));
        bool IsOpen() => top is ContextMenuStrip { Visible: true } || top.Items.Cast<ToolStripMenuItem>().Any(item => item.DropDown.Visible);
        Control widget = top;
        if (top is ContextMenuStrip menu)
        {
            widget = Containers.PushButton(spec.Name, _ => { });
            widget.ContextMenuStrip = menu;
        }
        return new(widget, () => new { chosen, unfinished = IsOpen() });
    }

    public static Part Combo(Spec spec)
    {
        var isEditable = spec.Kind == "editable_combo";
        var box = new ComboBox { DropDownStyle = isEditable ? ComboBoxStyle.DropDown : ComboBoxStyle.DropDownList };
        box.Items.AddRange(spec.Options);
        box.SelectedIndex = 0;
        box.SelectedIndexChanged += (_, _) => spec.Block();
        object Read() => new
        {
            selected = spec.Options.Contains(box.Text) ? box.Text : null,
            text = isEditable ? Gallery.Plain(box.Text) : "",
            unfinished = box.DroppedDown,
        };
        return new(box, Read, () => isEditable ? Gallery.Characters(box.Text, box.SelectionStart, box.SelectionLength) : null);
    }

    public static Part List(Spec spec)
    {
        var list = new ListBox { SelectionMode = spec.Kind == "list" ? SelectionMode.One : SelectionMode.MultiExtended, Height = Gallery.ViewHeight };
        list.Items.AddRange(spec.Options);
        list.SelectedIndex = 0;
        return new(list, () => new { selected = Gallery.Joined(spec.Options.Where(list.SelectedItems.Contains)) });
    }

    public static Part Tree(Spec spec)
    {
        var rows = spec.Branches.Select(branch => new TreeNode(branch.Key, [.. branch.Where(child => child != "").Select(child => new TreeNode(child))])).ToArray();
        var tree = new TreeView { Height = Gallery.ViewHeight, HideSelection = false };
        tree.Nodes.AddRange(rows);
        tree.SelectedNode = rows[0];
        return new(tree, () => new
        {
            selected = tree.SelectedNode?.Text,
            expanded = rows.Where(row => row.IsExpanded && row.Nodes.Count > 0).Select(row => row.Text).Order(StringComparer.Ordinal),
        });
    }

    public static Part Table(Spec spec)
    {
        var grid = new DataGridView { Height = Gallery.ViewHeight, RowHeadersWidth = 20 };
        Array.ForEach(spec.Options, title => grid.Columns[grid.Columns.Add(title, title)].Width = 90);
        Array.ForEach(spec.State.Rows, row => grid.Rows.Add(row));
        grid.Columns[^1].Visible = false;
        var rows = grid.Rows.Cast<DataGridViewRow>().Where(row => !row.IsNewRow);
        return new(grid, () => new
        {
            rows = rows.Select(row => row.Cells.Cast<DataGridViewCell>().Select(cell => (string?)cell.Value ?? "")),
            unfinished = grid.IsCurrentCellInEditMode,
        });
    }
}
