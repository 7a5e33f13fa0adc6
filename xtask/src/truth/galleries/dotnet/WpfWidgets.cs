using System;
using System.Collections.Generic;
using System.Linq;
using System.Windows;
using System.Windows.Automation;
using System.Windows.Controls;
using System.Windows.Controls.Primitives;
using System.Windows.Data;
using System.Windows.Input;
using Part = Part<System.Windows.FrameworkElement>;

namespace Wpf;

internal static class Widgets
{
    public static Part Field(Spec spec)
    {
        var box = new TextBox { Text = spec.State.Text, IsReadOnly = spec.ReadOnly, MaxLength = spec.MaxLength ?? 0 };
        if (spec.Kind == "lines")
        {
            (box.AcceptsReturn, box.Height, box.VerticalScrollBarVisibility) = (true, Gallery.EditorHeight, ScrollBarVisibility.Auto);
        }
        box.TextChanged += (_, _) =>
        {
            spec.Block();
            var caret = spec.Filter(box.Text[..box.CaretIndex]).Length;
            if (spec.Filter(box.Text) != box.Text)
            {
                (box.Text, box.CaretIndex) = (spec.Filter(box.Text), caret);
            }
        };
        return new(box, () => new { text = Gallery.Plain(box.Text) }, () => SelectionOf(box));
    }

    /// <summary>It does not tell its selection, so the box's own field does.</summary>
    public static Part Password(Spec spec)
    {
        var box = new PasswordBox { Password = spec.State.Text };
        const System.Reflection.BindingFlags Own = System.Reflection.BindingFlags.NonPublic | System.Reflection.BindingFlags.Instance;
        int Place(string end)
        {
            var selection = typeof(PasswordBox).GetProperty("Selection", Own)!.GetValue(box)!;
            var pointer = selection.GetType().GetInterface("ITextRange")!.GetProperty(end)!.GetValue(selection)!;
            return (int)pointer.GetType().GetProperty("Offset", Own)!.GetValue(pointer)!;
        }
        return new(box, () => new { text = Gallery.Plain(box.Password) }, () => Gallery.Characters(box.Password, Place("Start"), Place("End") - Place("Start")));
    }

    public static Part Slider(Spec spec)
    {
        var slider = new Slider { Minimum = spec.Minimum, Maximum = spec.Maximum, Value = spec.State.Number, SmallChange = 1, IsSnapToTickEnabled = false };
        return new(slider, () => new { number = slider.Value });
    }

    public static Part Tickable(Spec spec)
    {
        var box = spec.Kind == "check_box" ? new CheckBox() : new ToggleButton();
        (box.Content, box.IsThreeState) = (spec.Name, spec.ThreeStates);
        var follow = Gallery.FollowClicks(spec, tick => box.IsChecked = tick == "mixed" ? null : tick == "on");
        foreach (var change in new[] { ToggleButton.CheckedEvent, ToggleButton.UncheckedEvent, ToggleButton.IndeterminateEvent })
        {
            box.AddHandler(change, new RoutedEventHandler((_, _) => follow()));
        }
        return new(box, () => new { tick = box.IsChecked switch { true => "on", false => "off", null => "mixed" } });
    }

    public static Part Button(Spec spec)
    {
        var (button, clicks) = (new Button { Content = spec.Name }, 0);
        button.Click += (_, _) =>
        {
            spec.Block();
            clicks++;
        };
        return new(button, () => new { clicks });
    }

    public static Part Radios(Spec spec)
    {
        var buttons = spec.Options.Select(option => new RadioButton { Content = option }).ToList();
        buttons[0].IsChecked = true;
        return new(Containers.Column(buttons), () => new { selected = buttons.Find(button => button.IsChecked == true)?.Content });
    }

    public static Part Canvas(Spec spec)
    {
        List<string> events = [];
        var area = new UserControl { Height = Gallery.CanvasHeight, Background = System.Windows.Media.Brushes.LightGray, UseLayoutRounding = true };
        AutomationProperties.SetName(area, spec.Name);
        void Note(string name, MouseButtonEventArgs click)
        {
            var at = area.PointToScreen(click.GetPosition(area)) - area.PointToScreen(default);
            var isRight = click.ChangedButton == MouseButton.Right;
            events.Add(Gallery.PointerEvent(name, isRight, at.X, at.Y, ButtonKeys.Control, ButtonKeys.Shift));
        }
        area.MouseDown += (_, click) => Note("down", click);
        area.MouseUp += (_, click) => Note("up", click);
        return new(area, () => new { events });
    }

    public static Part Menu(Spec spec)
    {
        MenuBase top = spec.Kind == "menu" ? new Menu() : new ContextMenu();
        List<string> chosen = [];
        spec.BuildMenu<MenuItem>(
            (parent, name) =>
            {
                var item = new MenuItem { Header = name, IsEnabled = name != "Locked" };
                (parent?.Items ?? top.Items).Add(item);
                return item;
            },
            (item, path) => item.Click += (_, _) => chosen.Add(path));
        bool IsOpen() => top is ContextMenu { IsOpen: true } || top.Items.Cast<MenuItem>().Any(item => item.IsSubmenuOpen);
        return new(top is ContextMenu menu ? new Button { Content = spec.Name, ContextMenu = menu } : top, () => new { chosen, unfinished = IsOpen() });
    }

    public static Part Combo(Spec spec)
    {
        var box = new ComboBox { ItemsSource = spec.Options, SelectedIndex = 0, IsEditable = spec.Kind == "editable_combo" };
        box.SelectionChanged += (_, _) => spec.Block();
        // WPF keeps an option selected whose name was completed and then cut short.
        object Read() => new
        {
            selected = spec.Options.Contains(box.Text) ? box.Text : null,
            text = box.IsEditable ? Gallery.Plain(box.Text) : "",
            unfinished = box.IsDropDownOpen,
        };
        return new(box, Read, () => box.IsEditable ? SelectionOf((TextBox)box.Template.FindName("PART_EditableTextBox", box)) : null);
    }

    public static Part List(Spec spec)
    {
        var mode = spec.Kind == "list" ? SelectionMode.Single : SelectionMode.Extended;
        var list = new ListBox { ItemsSource = spec.Options, SelectionMode = mode, SelectedIndex = 0, Height = Gallery.ViewHeight };
        return new(list, () => new { selected = Gallery.Joined(spec.Options.Where(list.SelectedItems.Contains)) });
    }

    public static Part Tree(Spec spec)
    {
        var rows = spec.Branches.Select(branch => new TreeViewItem { Header = branch.Key, ItemsSource = branch.Where(child => child != "").ToList() }).ToList();
        var tree = new TreeView { ItemsSource = rows, Height = Gallery.ViewHeight };
        rows[0].IsSelected = true;
        return new(tree, () => new
        {
            selected = rows.Find(row => row.IsSelected)?.Header ?? tree.SelectedItem,
            expanded = rows.Where(row => row.IsExpanded && row.HasItems).Select(row => (string)row.Header).Order(StringComparer.Ordinal),
        });
    }

    public static Part Table(Spec spec)
    {
        var rows = spec.State.Rows.Select(row => row.ToList()).ToList();
        var grid = new DataGrid { ItemsSource = rows, AutoGenerateColumns = false, Height = Gallery.ViewHeight };
        foreach (var (index, title) in spec.Options.Index())
        {
            grid.Columns.Add(new DataGridTextColumn { Header = title, Binding = new Binding($"[{index}]"), Width = 100 });
        }
        grid.Columns[^1].Visibility = Visibility.Collapsed;
        return new(grid, () => new { rows, unfinished = ((System.ComponentModel.IEditableCollectionView)grid.Items).IsEditingItem });
    }

    private static int[] SelectionOf(TextBox box) => Gallery.Characters(box.Text, box.SelectionStart, box.SelectionLength);
}
